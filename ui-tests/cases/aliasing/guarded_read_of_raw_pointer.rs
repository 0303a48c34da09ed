use ptx_runtime::ptx;

fn f(p: *mut u32, a: u32) {
    unsafe { ptx! { .reg .pred g; setp.eq.u32 g, a, 0; @g add.u32 *p, *p, 1; } }
}

fn main() {}
