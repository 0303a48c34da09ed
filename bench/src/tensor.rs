//! Tensors of bf16 on the GPU, which cust knows as their bits.

use anyhow::{Result, ensure};
use cust::prelude::*;
use fastrand::Rng;
use ptx_runtime::bf16;

/// Numbers with about the standard normal distribution. Zeros or small integers would draw less power, and run faster.
pub fn random(rng: &mut Rng, len: usize) -> Vec<bf16> {
    let number = |bits: u64| {
        let sum: i32 = [0, 16, 32, 48].into_iter().map(|shift| i32::from((bits >> shift) as i16)).sum();
        bf16::from_f32(sum as f32 * (3.0_f32.sqrt() / 65536.0))
    };
    (0..len).map(|_| number(rng.u64(..))).collect()
}

pub fn upload(numbers: &[bf16]) -> Result<DeviceBuffer<u16>> {
    Ok(DeviceBuffer::from_slice(bytemuck::cast_slice(numbers))?)
}

/// What `write` leaves in `tensor`, all of which it must write.
pub fn written(tensor: &DeviceBuffer<u16>, stream: &Stream, write: impl FnOnce() -> Result<()>) -> Result<Vec<bf16>> {
    tensor.index(..).copy_from(&vec![bf16::NAN.to_bits(); tensor.len()])?;
    write()?;
    stream.synchronize()?;
    let numbers: Vec<_> = tensor.as_host_vec()?.into_iter().map(bf16::from_bits).collect();
    ensure!(numbers.iter().all(|number| number.is_finite()), "some of the result is not written, or not finite");
    Ok(numbers)
}
