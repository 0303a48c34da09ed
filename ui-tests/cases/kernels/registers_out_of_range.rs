use ptx_runtime::kernel;

#[kernel(max_registers = 256)]
pub fn k() {}

fn main() {}
