use ptx_runtime::ptx;

fn f(a: u32) {
    let d;
    ptx! { mov.b64 d, {for k in 0..4000000000 { a }}; }
}

fn main() {}
