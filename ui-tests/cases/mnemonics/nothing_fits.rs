use ptx_runtime::ptx;

fn f(p: *const u32) {
    let d;
    unsafe { ptx! { ld.global.shared.v2.v4.u32 d, [p]; } }
}

fn main() {}
