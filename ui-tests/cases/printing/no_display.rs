use ptx_runtime::debug::println;

pub fn show(limbs: [u32; 4]) {
    println!("limbs {}", limbs);
}

fn main() {}
