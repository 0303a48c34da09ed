use ptx_runtime::ptx;

fn f(a: u32) {
    let d;
    unsafe { ptx! { ld.u32 d, [&a]; } }
}

fn main() {}
