use ptx_runtime::ptx;

fn f(a: u32) {
    let d;
    ptx! {
        .reg .u64 t;
        mov.u64 t, 1;
        add.u32 d, a, t;
    }
}

fn main() {}
