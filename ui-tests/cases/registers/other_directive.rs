use ptx_runtime::ptx;

fn f() {
    ptx! { .pragma "nounroll"; }
}

fn main() {}
