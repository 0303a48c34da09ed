use ptx_runtime::ptx;

fn f(a: u32) {
    let d;
    ptx! {
        .reg .u32 t;
        mov.u32 t, 1;
        add.u32 d, a, t.b0;
    }
}

fn main() {}
