use ptx_runtime::ptx;

fn f(a: u32, b: u32) -> (u32, u32) {
    let (lo, hi);
    ptx! { add.cc.u32 lo, a, b; }
    ptx! { addc.u32 hi, 0, 0; }
    (lo, hi.count_ones())
}

fn main() {}
