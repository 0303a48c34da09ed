use ptx_runtime::kernel;

#[kernel(instances())]
pub unsafe fn fill<T: Copy, const N: usize>(_out: *mut [T; N]) {}

fn main() {}
