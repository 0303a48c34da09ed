use ptx_runtime::ptx;

fn f(x: f32) {
    let d;
    ptx! { mul.f32 d, x, 2; }
}

fn main() {}
