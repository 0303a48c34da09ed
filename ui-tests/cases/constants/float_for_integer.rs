use ptx_runtime::ptx;

fn f(a: u32) {
    let d;
    ptx! { add.u32 d, a, const { 1.5 }; }
}

fn main() {}
