use ptx_runtime::kernel;

#[kernel(threads = 256)]
pub unsafe fn k() {}

fn main() {}
