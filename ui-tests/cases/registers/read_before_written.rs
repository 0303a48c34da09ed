use ptx_runtime::ptx;

fn f(a: u32) {
    let d;
    ptx! {
        .reg .u32 t;
        add.u32 d, a, t;
    }
}

fn main() {}
