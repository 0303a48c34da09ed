use ptx_runtime::ptx;

fn f(q: *mut u32, list: [u32; 4]) {
    unsafe { ptx! { st.v2.u32 [q], list; } }
}

fn main() {}
