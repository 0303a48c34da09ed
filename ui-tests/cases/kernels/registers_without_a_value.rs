use ptx_runtime::kernel;

#[kernel(max_registers)]
pub fn k() {}

fn main() {}
