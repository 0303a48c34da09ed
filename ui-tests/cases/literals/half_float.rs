use ptx_runtime::ptx;

fn f(t: u32) {
    let d: u32;
    ptx! { mul.f16x2 d, t, 1.5; }
}

fn main() {}
