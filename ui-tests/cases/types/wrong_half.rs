use ptx_runtime::ptx;

fn f(h: ptx_runtime::bf16) {
    let d;
    ptx! { add.f16 d, h, h; }
}

fn main() {}
