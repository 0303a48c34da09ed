use ptx_runtime::ptx;

fn f() {
    ptx! { call other; }
}

fn main() {}
