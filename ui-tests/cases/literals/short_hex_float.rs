use ptx_runtime::ptx;

fn f() {
    let d;
    ptx! { mov.f32 d, 0f3F80; }
}

fn main() {}
