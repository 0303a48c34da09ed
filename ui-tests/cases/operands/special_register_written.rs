use ptx_runtime::ptx;

fn f(a: u32) {
    ptx! { mov.u32 %tid.x, a; }
}

fn main() {}
