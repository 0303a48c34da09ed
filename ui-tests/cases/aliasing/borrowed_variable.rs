use ptx_runtime::ptx;

fn f(mut m: u32) -> u32 {
    let (r, d);
    r = &m;
    ptx! { mov.u32 m, 5; mov.u32 d, *r; }
    d + m
}

fn main() {}
