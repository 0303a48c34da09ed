use ptx_runtime::constant;

#[constant]
pub static TABLE: [u32; 2] = [1, 2];

pub fn set() {
    TABLE[0] = 3;
}

fn main() {}
