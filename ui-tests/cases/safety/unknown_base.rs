use ptx_runtime::ptx;

fn f(mask: u32, base: u32) -> u32 {
    let d;
    ptx! { fns.b32 d, mask, base, 1; }
    d
}

fn main() {}
