use ptx_runtime::ptx;

fn f(mut list: [u32; 4]) {
    let d;
    unsafe { ptx! { st.u32 [list.as_mut_ptr() + 4], 5; mov.u32 d, list[1]; } }
}

fn main() {}
