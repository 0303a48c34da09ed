use ptx_runtime::ptx;

fn f(p: *const u32) {
    let d;
    unsafe { ptx! { bar.sync 0; mov.u32 d, (*p + 1); } }
}

fn main() {}
