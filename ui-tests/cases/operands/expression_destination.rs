use ptx_runtime::ptx;

fn f(a: u32, b: u32) {
    ptx! { add.u32 (a + b), a, b; }
}

fn main() {}
