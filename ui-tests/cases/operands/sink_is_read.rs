use ptx_runtime::ptx;

fn f(b: u32) {
    let d;
    ptx! { add.u32 d, _, b; }
}

fn main() {}
