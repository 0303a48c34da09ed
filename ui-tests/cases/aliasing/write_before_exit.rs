use ptx_runtime::ptx;

fn f(p: *mut u32) {
    unsafe { ptx! { mov.u32 *p, 5; exit; } }
}

fn main() {}
