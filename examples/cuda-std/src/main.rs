//! Launches the kernel, just as one would if cuda_builder had built it.

use cust::prelude::*;

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let _context = cust::quick_init()?;
    let (module, stream) = (Module::from_ptx(PTX, &[])?, Stream::new(StreamFlags::DEFAULT, None)?);
    let kernel = module.get_function("weighted_sums")?;

    // Each of the 64 words has the bytes 1, 2, 3 and 4.
    let words = DeviceBuffer::from_slice(&[0x0403_0201_u32; 64])?;
    let (weights, sums) = (u32::from_le_bytes([1, 10, 100, 0]), DeviceBuffer::from_slice(&[[0_u32; 2]; 2])?);
    // SAFETY: the block is two whole warps, and `sums` has a pair for each.
    unsafe {
        launch!(kernel<<<1, 64, 0, stream>>>(words.as_device_ptr(), words.len(), weights, sums.as_device_ptr()))?
    };
    stream.synchronize()?;

    let sums = sums.as_host_vec()?;
    println!("each warp's sum, and its top bit: {sums:?}");
    assert_eq!(sums, [[32 * 321, 13]; 2]);
    Ok(())
}
