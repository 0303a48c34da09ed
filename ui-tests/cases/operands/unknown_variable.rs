use ptx_runtime::ptx;

fn f(count: u32) -> u32 {
    let d;
    ptx! { add.u32 d, cuont, count; }
    d
}

fn main() {}
