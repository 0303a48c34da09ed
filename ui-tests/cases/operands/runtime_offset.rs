use ptx_runtime::ptx;

fn f(n: u32, p: *const u32) {
    let d;
    unsafe { ptx! { ld.u32 d, [p + n]; } }
}

fn main() {}
