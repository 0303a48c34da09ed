use ptx_runtime::ptx;

fn f(a: u32, s: i32) {
    let d;
    ptx! { add.u32 d, a, s; }
}

fn main() {}
