use ptx_runtime::constant;

#[constant]
pub static mut TABLE: [u32; 2] = [1, 2];

fn main() {}
