use ptx_runtime::ptx;

fn f(mut m: u32) {
    let d;
    unsafe { ptx! { st.u32 [&raw mut m], 5; mov.u32 d, m; } }
}

fn main() {}
