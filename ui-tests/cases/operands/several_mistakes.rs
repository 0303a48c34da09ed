use ptx_runtime::ptx;

fn f(a: u32, b: u32, x: f32, w: u64) {
    let (d, e, f);
    ptx! {
        mad.wdie.u32 d, a, b, w;
        mul.f32 e, x, 2;
        add.u64 f, w, a;
    }
}

fn main() {}
