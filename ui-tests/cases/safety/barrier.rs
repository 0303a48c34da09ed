use ptx_runtime::ptx;

fn f() {
    ptx! { bar.sync 0; }
}

fn main() {}
