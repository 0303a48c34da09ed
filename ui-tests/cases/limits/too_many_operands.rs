use ptx_runtime::ptx;

fn f(mut a: [u32; 10_000]) {
    ptx! { for i in 0..10_000 { not.b32 a[i], a[i]; } }
}

fn main() {}
