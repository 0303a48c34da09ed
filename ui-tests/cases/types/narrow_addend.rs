use ptx_runtime::ptx;

fn f(a: u32, b: u32, c: u32) {
    let d;
    ptx! { mad.wide.u32 d, a, b, c; }
}

fn main() {}
