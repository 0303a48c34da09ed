use ptx_runtime::kernel;

#[kernel(max_registers = "64")]
pub fn k() {}

fn main() {}
