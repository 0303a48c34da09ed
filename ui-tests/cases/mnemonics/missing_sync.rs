use ptx_runtime::ptx;

fn f(a: u32) {
    let d;
    unsafe { ptx! { shfl.bfly.b32 d, a, 1, 31, -1; } }
}

fn main() {}
