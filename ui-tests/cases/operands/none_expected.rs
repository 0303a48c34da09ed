use ptx_runtime::ptx;

fn f(a: u32) {
    ptx! { trap a; }
}

fn main() {}
