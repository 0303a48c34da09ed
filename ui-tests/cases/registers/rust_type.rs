use ptx_runtime::ptx;

fn f() {
    ptx! { .reg .i32 t; }
}

fn main() {}
