use ptx_runtime::ptx;

fn f() {
    ptx! { "add.u32 d, a, b;" }
}

fn main() {}
