use ptx_runtime::ptx;

fn f(t: u32) {
    let d: u32;
    ptx! { sub.f16x2 d, t, 0x64086408; }
}

fn main() {}
