use ptx_runtime::ptx;

fn f() {
    let d;
    ptx! { L: mov.u32 d, L; }
}

fn main() {}
