use ptx_runtime::constant;

#[constant]
pub const TABLE: [u32; 2] = [1, 2];

fn main() {}
