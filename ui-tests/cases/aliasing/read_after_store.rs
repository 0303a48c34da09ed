use ptx_runtime::ptx;

fn f(p: *mut u32) {
    let d;
    unsafe { ptx! { st.u32 [p], 5; mov.u32 d, *p; } }
}

fn main() {}
