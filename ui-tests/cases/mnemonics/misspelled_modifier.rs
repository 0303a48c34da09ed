use ptx_runtime::ptx;

fn f(a: u32, b: u32, w: u64) {
    let d;
    ptx! { mad.wdie.u32 d, a, b, w; }
}

fn main() {}
