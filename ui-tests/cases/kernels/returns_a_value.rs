use ptx_runtime::kernel;

#[kernel]
pub unsafe fn k() -> u32 {
    1
}

fn main() {}
