//! A kernel for each kind of parameter and of launch.

#![no_std]
#![allow(missing_docs, clippy::missing_safety_doc)]

use core::sync::atomic::{AtomicU32, Ordering};

use ptx_runtime::tma::TensorMap;
use ptx_runtime::{dynamic_shared, f16, kernel, mbarrier, ptx, shared, thread, tma};

#[kernel(max_threads = 128)]
pub fn scale(input: &[f32], output: &mut [f32], factor: f32) {
    let index = thread::index_1d() as usize;
    if let (Some(input), Some(output)) = (input.get(index), output.get_mut(index)) {
        *output = input * factor;
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Padded {
    pub small: u8,
    pub large: u64,
}

#[kernel]
pub unsafe fn add_up(
    first: *const u64,
    sum: *mut u64,
    flag: bool,
    _nothing: (),
    half: f16,
    words: [u16; 3],
    padded: Padded,
) {
    let parts = [flag.into(), half.to_bits().into(), words[2].into(), padded.small.into(), padded.large];
    unsafe { *sum = *first + parts.iter().sum::<u64>() };
}

#[kernel(instances(fill_u8 = <u8>, fill_f64 = <f64>))]
pub fn fill<T: Copy>(values: &mut [T], value: T) {
    values.fill(value);
}

#[kernel(cluster = (2, 1, 1))]
pub fn count_ranks(counts: &[AtomicU32]) {
    let rank: u32;
    ptx! { mov.u32 rank, %cluster_ctarank; }
    counts[rank as usize].fetch_add(1, Ordering::Relaxed);
}

#[kernel]
pub unsafe fn through_shared(value: *mut u32, index: usize) {
    unsafe {
        let word = dynamic_shared::<u32>().add(index);
        word.write(*value + 1);
        thread::sync_threads();
        *value = word.read();
    }
}

#[repr(align(128))]
struct Tile([u32; 8]);

#[kernel]
pub unsafe fn load_tile(map: *const TensorMap, x: i32, y: i32, out: *mut [u32; 8]) {
    let (tile, full) = (shared!(Tile), shared!(mbarrier::Mbarrier));
    unsafe {
        mbarrier::init(full, 1);
        ptx! { fence.proxy.async; }
        mbarrier::arrive_expect_tx(full, 32);
        tma::load(tile, map, [x, y], full, None);
        mbarrier::wait(full, 0);
        *out = (*tile.to_generic()).0;
    }
}

/// Compiles the manual's examples.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/launching.md")]
mod manual {}
