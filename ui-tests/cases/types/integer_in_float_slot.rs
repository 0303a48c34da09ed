use ptx_runtime::ptx;

fn f(a: u32, x: f32) {
    let d;
    ptx! { add.f32 d, x, a; }
}

fn main() {}
