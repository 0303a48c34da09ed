use ptx_runtime::ptx;

fn f() {
    let d;
    ptx! { mov.u16 d, 70000; }
}

fn main() {}
