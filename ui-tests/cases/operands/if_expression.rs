use ptx_runtime::ptx;

fn f(a: u32, b: u32, g: bool) {
    let d;
    ptx! { mov.u32 d, if g { a } else { b }; }
}

fn main() {}
