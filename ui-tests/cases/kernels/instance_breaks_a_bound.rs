use ptx_runtime::kernel;

#[kernel(instances(fill_text = <String, 4>))]
pub unsafe fn fill<T: Copy, const N: usize>(_out: *mut [T; N]) {}

fn main() {}
