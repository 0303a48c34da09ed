use ptx_runtime::ptx;

fn f() {
    let d;
    unsafe {
        ptx! {
            .reg .u32 t;
            mov.u32 t, 0;
            ld.global.u32 d, [t];
        }
    }
}

fn main() {}
