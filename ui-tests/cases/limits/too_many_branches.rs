use ptx_runtime::ptx;

fn f(g: bool) {
    ptx! { for k in 0..3000 { @g bra NEXT; NEXT: } }
}

fn main() {}
