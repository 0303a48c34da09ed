use ptx_runtime::kernel;

#[kernel(instances(fill_f32 = <f32>))]
pub unsafe fn fill<T: Copy, const N: usize>(_out: *mut [T; N]) {}

fn main() {}
