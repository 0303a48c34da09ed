use ptx_runtime::ptx;

fn f(p: *mut u32) {
    unsafe { ptx! { st.u32 [p].unified, 1; } }
}

fn main() {}
