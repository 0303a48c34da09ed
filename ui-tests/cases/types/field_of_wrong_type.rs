use ptx_runtime::ptx;

struct Sums {
    parts: [u64; 2],
}

fn f(sums: &mut Sums, a: u32) {
    ptx! { add.u32 sums.parts[1], a, a.pow(2) as u16; }
}

fn main() {}
