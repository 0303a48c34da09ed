use ptx_runtime::ptx;

fn f(s: i32) {
    let d;
    ptx! { setp.lo.s32 d, s, s; }
}

fn main() {}
