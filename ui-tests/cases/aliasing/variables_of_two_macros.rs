use ptx_runtime::ptx;

macro_rules! plus_one {
    ($a:ident) => {{
        let t: u32;
        ptx! { mov.u32 t, 1; add.u32 t, t, $a; }
        t
    }};
}

fn f(t: u32) -> u32 {
    plus_one!(t)
}

fn main() {}
