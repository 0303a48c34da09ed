use ptx_runtime::ptx;

fn f() {
    let d;
    ptx! { mov.b32 d, 1.5; }
}

fn main() {}
