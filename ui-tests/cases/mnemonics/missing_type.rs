use ptx_runtime::ptx;

fn f(a: u32, b: u32) {
    let d;
    ptx! { add d, a, b; }
}

fn main() {}
