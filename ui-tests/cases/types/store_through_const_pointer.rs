use ptx_runtime::ptx;

fn f(a: u32, p: *const u32) {
    unsafe { ptx! { st.u32 [p], a; } }
}

fn main() {}
