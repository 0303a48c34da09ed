use ptx_runtime::ptx;

fn f(mut a: u32) {
    ptx! { for k in 0..100000 { for l in 0..100000 { add.u32 a, a, 1; } } }
}

fn main() {}
