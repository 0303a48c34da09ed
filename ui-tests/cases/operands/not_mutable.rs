use ptx_runtime::ptx;

fn f() -> u32 {
    let a = 5u32;
    ptx! { add.u32 a, a, 1; }
    a
}

fn main() {}
