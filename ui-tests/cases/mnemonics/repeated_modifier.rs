use ptx_runtime::ptx;

fn f(x: f32, y: f32) {
    let d;
    ptx! { add.ftz.ftz.f32 d, x, y; }
}

fn main() {}
