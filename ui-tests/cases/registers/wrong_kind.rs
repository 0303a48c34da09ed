use ptx_runtime::ptx;

fn f(x: f32) {
    let d;
    ptx! {
        .reg .u32 t;
        mov.u32 t, 1;
        add.f32 d, x, t;
    }
}

fn main() {}
