use ptx_runtime::ptx;

fn f(a: u32) {
    let d: u64;
    ptx! { mul.wi.u32 d, a, a; }
}

fn main() {}
