use ptx_runtime::ptx;

fn f(p: *const u32) {
    let d;
    unsafe { ptx! { ld.global.L2::cache_hint.u32 d, [p]; } }
}

fn main() {}
