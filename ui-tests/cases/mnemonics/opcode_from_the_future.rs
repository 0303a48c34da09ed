use ptx_runtime::ptx;

fn f(a: u32) {
    let d;
    ptx! { frobnicate.u32 d, a; }
}

fn main() {}
