use ptx_runtime::ptx;

fn f(c: u32) {
    let d;
    ptx! { selp.u32 d, 10, 20, c; }
}

fn main() {}
