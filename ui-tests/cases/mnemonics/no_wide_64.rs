use ptx_runtime::ptx;

fn f(w: u64) {
    let d;
    ptx! { mul.wide.u64 d, w, w; }
}

fn main() {}
