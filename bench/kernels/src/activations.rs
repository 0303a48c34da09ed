//! Layers of a neural network on `f16`, with plain operators and `math`. Their parameters are as in
//! [`ordinary`](crate::ordinary). A block of 256 threads takes a row of 4,096 numbers.

#![allow(clippy::missing_safety_doc, reason = "it is the same for all, and stands above")]

use core::array::from_fn;
use core::f32::consts::FRAC_1_SQRT_2;

use ptx_runtime::math::*;
use ptx_runtime::thread::{self, block_idx_x, sync_threads, thread_idx_x};
use ptx_runtime::{f16, kernel, shared, warp};

use crate::ordinary::read;

/// As many numbers as one load brings.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Chunk([f16; 8]);

/// Combines a number from each thread of the block. Each `combine` has its own shared memory.
#[inline(always)]
fn across_block<F: Fn(f32, f32) -> f32>(value: f32, combine: F) -> f32 {
    let (partial, thread) = (shared!([f32; 8]).to_generic(), thread_idx_x() as usize);
    let other = |value: f32, distance: u32| unsafe { warp::warp_shuffle_xor(u32::MAX, value, distance, 32).0 };
    let of_warp = [16, 8, 4, 2, 1].into_iter().fold(value, |value, distance| combine(value, other(value, distance)));
    if thread.is_multiple_of(32) {
        unsafe { (*partial)[thread / 32 % 8] = of_warp };
    }
    sync_threads();
    let [first, rest @ ..] = unsafe { *partial };
    rest.into_iter().fold(first, combine)
}

/// Where this thread's two chunks of its row are.
fn places() -> [usize; 2] {
    from_fn(|half| (block_idx_x() * 512 + thread_idx_x()) as usize + half * 256)
}

/// Divides each row by its root mean square, and multiplies it by the first row.
#[kernel(instances(rms_norm = <false>, rms_norm_checked = <true>))]
pub unsafe fn rms_norm<const CHECKED: bool>(rows: &[Chunk], out: *mut Chunk, _: u32) {
    let chunks = places().map(|place| unsafe { read::<CHECKED, _>(rows, place) }.0);
    let squares = chunks.as_flattened().iter().map(|x| x.to_f32() * x.to_f32()).sum::<f32>();
    let scale = (across_block(squares, |a, b| a + b) / 4096.0 + 1e-6).rsqrt();
    for (place, chunk) in places().into_iter().zip(chunks) {
        let Chunk(weights) = unsafe { read::<CHECKED, _>(rows, place % 512) };
        unsafe { *out.add(place) = Chunk(from_fn(|i| f16::from_f32(chunk[i].to_f32() * scale) * weights[i])) };
    }
}

/// The softmax of each row.
#[kernel(instances(softmax = <false>, softmax_checked = <true>))]
pub unsafe fn softmax<const CHECKED: bool>(rows: &[Chunk], out: *mut Chunk, _: u32) {
    let values = places().map(|place| unsafe { read::<CHECKED, _>(rows, place) }.0.map(f16::to_f32));
    let greatest = across_block(values.as_flattened().iter().copied().fold(f32::NEG_INFINITY, f32::max), f32::max);
    let powers = values.map(|chunk| chunk.map(|x| (x - greatest).exp()));
    let scale = 1.0 / across_block(powers.as_flattened().iter().sum(), |a, b| a + b);
    for (place, chunk) in places().into_iter().zip(powers) {
        unsafe { *out.add(place) = Chunk(chunk.map(|power| f16::from_f32(power * scale))) };
    }
}

/// The exact GELU of each number, a chunk to a thread.
#[kernel(instances(gelu = <false>, gelu_checked = <true>))]
pub unsafe fn gelu<const CHECKED: bool>(chunks: &[Chunk], out: *mut Chunk, _: u32) {
    let index = thread::index_1d() as usize;
    let gelu = |x: f32| 0.5 * x * (1.0 + FloatMath::erf(x * FRAC_1_SQRT_2));
    unsafe { *out.add(index) = Chunk(read::<CHECKED, _>(chunks, index).0.map(|x| f16::from_f32(gelu(x.to_f32())))) };
}
