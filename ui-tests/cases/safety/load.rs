use ptx_runtime::ptx;

fn f(p: *const u32) {
    let d;
    ptx! { ld.u32 d, [p]; }
    println!("{d}");
}

fn main() {}
