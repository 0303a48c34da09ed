use ptx_runtime::ptx;

fn f(a: u32, b: u32) {
    ptx! { add.u32 _, a, b; }
}

fn main() {}
