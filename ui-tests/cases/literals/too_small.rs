use ptx_runtime::ptx;

fn f() {
    let d;
    ptx! { mov.s32 d, -3000000000; }
}

fn main() {}
