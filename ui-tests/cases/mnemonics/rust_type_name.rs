use ptx_runtime::ptx;

fn f(s: i32) {
    let d;
    ptx! { add.i32 d, s, s; }
}

fn main() {}
