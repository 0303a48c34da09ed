use ptx_runtime::kernel;

#[kernel]
pub async fn k() {}

fn main() {}
