use ptx_runtime::ptx;

fn f(x: u64) {
    let a: u32;
    ptx! { mov.b64 {a, a}, x; }
}

fn main() {}
