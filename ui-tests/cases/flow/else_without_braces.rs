use ptx_runtime::ptx;

fn f(mut a: u32) {
    ptx! { for i in 0..2 { if i == 0 { not.b32 a, a; } else trap; } }
}

fn main() {}
