use ptx_runtime::ptx;

fn f() {
    ptx! { .shared .u32 buffer[32]; }
}

fn main() {}
