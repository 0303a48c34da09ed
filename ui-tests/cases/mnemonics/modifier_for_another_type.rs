use ptx_runtime::ptx;

fn f(a: u32, b: u32) {
    let d;
    ptx! { sub.sat.u32 d, a, b; }
}

fn main() {}
