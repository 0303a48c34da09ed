use ptx_runtime::ptx;

fn f(p: *mut u32, q: *const u32) {
    let d;
    unsafe { ptx! { mov.u32 *p, 5; mov.u32 d, *q; } }
}

fn main() {}
