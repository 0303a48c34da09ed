use ptx_runtime::ptx;

fn f() {
    ptx! {
        .reg .u32 t;
        mov.u32 t[0], 0;
    }
}

fn main() {}
