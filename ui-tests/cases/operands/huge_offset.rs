use ptx_runtime::ptx;

fn f(p: *const u32) {
    let d;
    unsafe { ptx! { ld.u32 d, [p + 0x1_0000_0000]; } }
}

fn main() {}
