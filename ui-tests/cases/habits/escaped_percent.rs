use ptx_runtime::ptx;

fn f() {
    let d;
    ptx! { mov.u32 d, %%laneid; }
}

fn main() {}
