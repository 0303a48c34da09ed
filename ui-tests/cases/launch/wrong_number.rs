use std::sync::Arc;

use cudarc::driver::{CudaModule, CudaSlice, CudaStream};
use ptx_launch::launch;

#[ptx_runtime::kernel]
unsafe fn scale(_input: &[f32], _output: *mut f32, _factor: f32) {}

fn run(module: &Arc<CudaModule>, stream: &Arc<CudaStream>, input: CudaSlice<f32>, mut output: CudaSlice<f32>) {
    unsafe { launch!(module, stream, scale[1, 32](&input, &mut output, 2_u32)) }.unwrap();
}

fn main() {}
