use ptx_runtime::ptx;

fn f(x: u32, y: u32) {
    ptx! { .reg .pred q; setp.eq.u32 q|q, x, y; }
}

fn main() {}
