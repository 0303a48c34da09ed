use ptx_runtime::ptx;

fn f(p: *const u32) {
    let d;
    ptx! { add.u32 d, *p, 1; }
    println!("{d}");
}

fn main() {}
