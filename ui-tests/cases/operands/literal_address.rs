use ptx_runtime::ptx;

fn f() {
    let d;
    unsafe { ptx! { ld.u32 d, [16]; } }
}

fn main() {}
