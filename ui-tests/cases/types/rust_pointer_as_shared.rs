use ptx_runtime::ptx;

fn f(p: *const u32) {
    let d;
    unsafe { ptx! { ld.shared.u32 d, [p]; } }
}

fn main() {}
