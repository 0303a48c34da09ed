use ptx_runtime::ptx;

fn f(a: u32, byte: u8) {
    let d;
    ptx! { add.u32 d, a, byte; }
}

fn main() {}
