use ptx_runtime::ptx;

fn f(mut s: i32, p: *const u32) {
    unsafe { ptx! { ld.u8 s, [p]; } }
}

fn main() {}
