#![no_std]
//! A kernel on `cuda_std` that adds a `ptx!` block and some wrappers.

// cuda_std's attribute names a target that rustc has dropped, and makes a slice look foreign.
#![allow(unexpected_cfgs, improper_ctypes_definitions)]

use ptx_runtime::{bits, ptx, thread, warp};

/// For each warp, the sum of its lanes' dot products with `weights`, and the position of that sum's top bit.
///
/// # Safety
///
/// Blocks are whole warps, and `sums` has a pair for each warp.
#[cuda_std::kernel]
pub unsafe fn weighted_sums(words: &[u32], weights: u32, sums: *mut [u32; 2]) {
    let index = thread::index_1d() as usize;
    let word = words.get(index).copied().unwrap_or(0);
    let mut sum: u32;
    ptx! { dp4a.u32.u32 sum, word, weights, 0; }

    for step in [16, 8, 4, 2, 1] {
        sum += unsafe { warp::warp_shuffle_xor(u32::MAX, sum, step, 32).0 };
    }
    if warp::lane_id() == 0 {
        unsafe { *sums.add(index / 32) = [sum, bits::bfind(sum)] };
    }
}
