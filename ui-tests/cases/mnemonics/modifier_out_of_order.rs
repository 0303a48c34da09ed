use ptx_runtime::ptx;

fn f(a: u32, b: u32, w: u64) {
    let d;
    ptx! { mad.u32.wide d, a, b, w; }
}

fn main() {}
