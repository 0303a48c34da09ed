use ptx_runtime::ptx;

fn f() {
    ptx! {
        .reg .u32 t<4>;
        mov.u32 t, 0;
    }
}

fn main() {}
