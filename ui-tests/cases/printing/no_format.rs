use ptx_runtime::debug::print;

pub fn show(lane: u32) {
    print!(lane);
}

fn main() {}
