use ptx_runtime::kernel;

#[kernel(max_threads = 32, max_threads = 64)]
pub unsafe fn k() {}

fn main() {}
