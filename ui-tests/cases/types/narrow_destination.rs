use ptx_runtime::ptx;

fn f(a: u32, b: u32, mut c: u32) {
    ptx! { mul.wide.u32 c, a, b; }
}

fn main() {}
