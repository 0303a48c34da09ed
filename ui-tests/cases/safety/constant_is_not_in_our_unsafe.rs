use ptx_runtime::ptx;

const unsafe fn danger() -> u32 {
    1
}

fn f(a: u32) -> u32 {
    let d;
    ptx! { add.u32 d, a, const { danger() }; }
    d
}

fn main() {}
