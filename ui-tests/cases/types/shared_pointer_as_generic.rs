use ptx_runtime::ptx;

fn f(tile: ptx_runtime::SharedPtr<u32>) {
    let d;
    unsafe { ptx! { ld.u32 d, [tile]; } }
}

fn main() {}
