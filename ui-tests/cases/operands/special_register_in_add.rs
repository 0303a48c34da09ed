use ptx_runtime::ptx;

fn f() {
    let d;
    ptx! { add.u32 d, %tid.x, 1; }
}

fn main() {}
