use ptx_runtime::ptx;

fn f(a: u32, b: u32) {
    let d;
    ptx! { selp.u32 d, a, b, 2; }
}

fn main() {}
