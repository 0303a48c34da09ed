use ptx_runtime::ptx;

fn f(mut a: u32) {
    ptx! { if a == 0 { not.b32 a, a; } }
}

fn main() {}
