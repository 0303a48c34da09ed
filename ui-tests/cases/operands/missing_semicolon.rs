use ptx_runtime::ptx;

fn f(a: u32, b: u32) {
    let (d, e);
    ptx! {
        add.u32 d, a, b
        sub.u32 e, a, b;
    }
}

fn main() {}
