use ptx_runtime::kernel;

#[kernel(instances(fill_f32 = <f32>))]
pub unsafe fn fill(_out: *mut f32) {}

fn main() {}
