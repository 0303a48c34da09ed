use ptx_runtime::ptx;

fn f(p: *mut u32) {
    let d;
    unsafe { ptx! { mov.u32 *p, 5; ld.u32 d, [p]; } }
}

fn main() {}
