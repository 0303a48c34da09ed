use ptx_runtime::ptx;

fn f() {
    ptx! {
        .reg .u32 t<4>;
        for k in 0..=4 { mov.u32 t[k], 0; }
    }
}

fn main() {}
