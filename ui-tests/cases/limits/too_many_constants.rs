use ptx_runtime::ptx;

const TABLE: [u32; 10_000] = [1; 10_000];

fn f(mut a: u32) {
    ptx! { for i in 0..10_000 { add.u32 a, a, const { TABLE[i] }; } }
}

fn main() {}
