use ptx_runtime::ptx;

fn f() {
    ptx! { .local .u32 buffer[32]; }
}

fn main() {}
