use ptx_runtime::ptx;

fn f(a: u32, x: f32) {
    let d;
    ptx! { add.u32 d, a, x; }
}

fn main() {}
