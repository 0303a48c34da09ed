use ptx_runtime::ptx;

fn f(x: f32) {
    let d;
    ptx! { cvt.rn.f64.f32 d, x; }
}

fn main() {}
