use ptx_runtime::kernel;

#[kernel]
pub struct K;

fn main() {}
