use ptx_runtime::ptx;

fn f(x: f32) {
    let d;
    ptx! { cvt.s32.f32 d, x; }
}

fn main() {}
