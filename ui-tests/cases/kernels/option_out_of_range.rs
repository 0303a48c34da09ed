use ptx_runtime::kernel;

#[kernel(max_threads = 2048)]
pub unsafe fn k() {}

fn main() {}
