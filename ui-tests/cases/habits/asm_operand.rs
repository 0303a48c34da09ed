use ptx_runtime::ptx;

fn f(a: u32, b: u32) {
    let d;
    ptx! { add.u32 d, in(reg32) a, b; }
}

fn main() {}
