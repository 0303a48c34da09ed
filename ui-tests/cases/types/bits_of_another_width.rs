use ptx_runtime::ptx;

fn f(a: u32, w: u64) {
    let d;
    ptx! { and.b32 d, a, w; }
}

fn main() {}
