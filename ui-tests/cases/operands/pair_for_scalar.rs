use ptx_runtime::ptx;

fn f(a: u32, b: u32) {
    let d;
    ptx! { add.u32 d, a | b, 1; }
}

fn main() {}
