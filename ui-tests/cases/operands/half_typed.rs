use ptx_runtime::ptx;

fn f(v: (u32, u32)) {
    let d: u32;
    ptx! { mov.u32 d, v.; }
}

fn main() {}
