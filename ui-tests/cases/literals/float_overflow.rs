use ptx_runtime::ptx;

fn f() {
    let d;
    ptx! { mov.f32 d, 1e39; }
}

fn main() {}
