use ptx_runtime::kernel;

#[kernel]
pub unsafe fn k<T>(_out: *mut T) {}

fn main() {}
