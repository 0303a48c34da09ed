use ptx_runtime::ptx;

fn f(a: u32) {
    ptx! { @a trap; }
}

fn main() {}
