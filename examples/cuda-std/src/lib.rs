#![no_std]
//! A `cuda_std` kernel that uses `ptx!` and the wrappers. docs/equivalents.md says how far it is tested.

// cuda_std's attribute names a target that rustc has dropped.
#![allow(unexpected_cfgs)]

use ptx_runtime::{bits, int, ptx, thread, warp};

/// For each warp, the sum of its lanes' dot products with `weights`, and the position of that sum's top bit.
///
/// # Safety
///
/// Blocks are whole warps. `bytes` has a word for each thread, and `sums` a pair for each warp.
#[cuda_std::kernel]
pub unsafe fn weighted_sums(bytes: *const u32, weights: u32, sums: *mut [u32; 2]) {
    let index = thread::index_1d() as usize;
    let word: u32;
    unsafe {
        ptx! { ld.global.nc.u32 word, [bytes.add(index)]; }
    }

    let mut sum = int::dp4a(word, weights, 0);
    for step in [16, 8, 4, 2, 1] {
        sum += unsafe { warp::warp_shuffle_xor(u32::MAX, sum, step, 32).0 };
    }
    if warp::lane_id() == 0 {
        unsafe { *sums.add(index / 32) = [sum, bits::bfind(sum)] };
    }
}
