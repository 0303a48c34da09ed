use ptx_runtime::ptx;

fn f() {
    unsafe { ptx! { bar.sync 16; } }
}

fn main() {}
