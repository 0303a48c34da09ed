use ptx_runtime::kernel;

#[kernel(instances(fill_f32 = <f32, 4>, fill_f32 = <f32, 8>))]
pub unsafe fn fill<T: Copy, const N: usize>(_out: *mut [T; N]) {}

fn main() {}
