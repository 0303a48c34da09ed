use ptx_runtime::ptx;

fn f() {
    ptx! { ret; }
}

fn main() {}
