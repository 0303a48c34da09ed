use ptx_runtime::ptx;

fn f() {
    ptx! { .reg .u32 t, t; }
}

fn main() {}
