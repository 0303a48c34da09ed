use ptx_runtime::ptx;

fn f() {
    ptx! { mov.u32 %r2, 7; }
}

fn main() {}
