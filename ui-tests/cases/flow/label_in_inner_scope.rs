use ptx_runtime::ptx;

fn f() {
    ptx! {
        bra INNER;
        { INNER: }
    }
}

fn main() {}
