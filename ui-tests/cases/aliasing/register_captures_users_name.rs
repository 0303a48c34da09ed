use ptx_runtime::ptx;

macro_rules! plus_one {
    ($d:ident, $a:ident) => {
        ptx! { .reg .u32 t; mov.u32 t, 1; add.u32 $d, $a, t; }
    };
}

fn f(t: u32) -> u32 {
    let d;
    plus_one!(d, t);
    d
}

fn main() {}
