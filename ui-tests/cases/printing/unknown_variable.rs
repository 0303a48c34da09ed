use ptx_runtime::debug::println;

pub fn show(_lane: u32) {
    println!("warp {warp}");
}

fn main() {}
