use ptx_runtime::ptx;

fn f(mut a: u32) {
    ptx! { for k in (0..8).skip(1) { add.u32 a, a, k; } }
}

fn main() {}
