use ptx_runtime::ptx;

fn f(i: usize) {
    ptx! {
        .reg .u32 t<4>;
        mov.u32 t[i], 0;
    }
}

fn main() {}
