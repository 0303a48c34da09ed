use ptx_runtime::ptx;

fn f(mut a: u32) {
    ptx! { for k in 0..n { add.u32 a, a, k; } }
}

fn main() {}
