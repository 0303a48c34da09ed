use ptx_runtime::ptx;

fn f(q: *mut u32, list: [u32; 4]) {
    unsafe { ptx! { st.v4.f32 [q as *mut f32], list; } }
}

fn main() {}
