use ptx_runtime::ptx;

fn f() {
    let d: u32;
    ptx! { mov.u32 d, in; }
}

fn main() {}
