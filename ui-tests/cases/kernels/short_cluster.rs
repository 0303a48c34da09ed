use ptx_runtime::kernel;

#[kernel(cluster = (2, 1))]
pub unsafe fn k() {}

fn main() {}
