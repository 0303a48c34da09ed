use ptx_runtime::ptx;

fn f(mut a: u32) {
    let d;
    ptx! {
        add.u32 a, a, 1;
        mov.u64 d, a as u64;
    }
}

fn main() {}
