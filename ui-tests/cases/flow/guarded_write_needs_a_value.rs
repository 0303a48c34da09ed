use ptx_runtime::ptx;

fn f(a: u32) -> u32 {
    let d;
    ptx! { .reg .pred p; setp.ne.u32 p, a, 0; @p mov.u32 d, 1; }
    d
}

fn main() {}
