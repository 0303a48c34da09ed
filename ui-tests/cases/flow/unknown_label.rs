use ptx_runtime::ptx;

fn f() {
    ptx! { bra DONE; }
}

fn main() {}
