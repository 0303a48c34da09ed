use ptx_runtime::ptx;

fn f(g: bool) {
    ptx! {
        @g bra DONNE;
        DONE:
    }
}

fn main() {}
