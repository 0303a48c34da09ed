use ptx_runtime::ptx;

fn f() {
    ptx! { .reg .u32 t<4000000000>; }
}

fn main() {}
