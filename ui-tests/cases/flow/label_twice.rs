use ptx_runtime::ptx;

fn f() {
    ptx! { L: L: }
}

fn main() {}
