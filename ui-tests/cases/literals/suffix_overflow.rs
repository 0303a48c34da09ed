use ptx_runtime::ptx;

fn f() {
    let d: u32;
    ptx! { mov.u32 d, (200u8 + 100); }
}

fn main() {}
