use ptx_runtime::ptx;

fn f(a: u32) {
    let d;
    ptx! { add.u32 d, a, %r2; }
}

fn main() {}
