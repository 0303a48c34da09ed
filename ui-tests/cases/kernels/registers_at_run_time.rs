use ptx_runtime::kernel;

fn most() -> u32 {
    64
}

#[kernel(max_registers = most())]
pub fn k() {}

fn main() {}
