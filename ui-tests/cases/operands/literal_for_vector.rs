use ptx_runtime::ptx;

fn f(q: *mut u32) {
    unsafe { ptx! { st.v2.u32 [q], 5; } }
}

fn main() {}
