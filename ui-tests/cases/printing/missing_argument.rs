use ptx_runtime::debug::println;

pub fn show(lane: u32) {
    println!("lane {} of {}", lane);
}

fn main() {}
