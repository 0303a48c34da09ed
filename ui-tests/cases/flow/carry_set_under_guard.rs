use ptx_runtime::ptx;

fn f(a: u32, b: u32, mut c: u32, g: bool) {
    let d;
    ptx! {
        @g add.cc.u32 c, a, b;
        addc.u32 d, 0, 0;
    }
}

fn main() {}
