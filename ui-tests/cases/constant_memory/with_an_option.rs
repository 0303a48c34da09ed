use ptx_runtime::constant;

#[constant(bank = 3)]
pub static TABLE: [u32; 2] = [1, 2];

fn main() {}
