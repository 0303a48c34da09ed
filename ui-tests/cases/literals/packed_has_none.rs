use ptx_runtime::ptx;

fn f(a: u32) {
    let d;
    ptx! { max.bf16x2 d, a, 0; }
}

fn main() {}
