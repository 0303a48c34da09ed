use ptx_runtime::ptx;

fn f() {
    ptx! { .reg .bf16 t; }
}

fn main() {}
