//! A block reduction: shuffles within each warp, then shared memory and a barrier between the warps.

use ptx_runtime::{kernel, ptx, shared, thread};

/// The threads in a block.
pub const THREADS: u32 = 256;
const WARPS: usize = THREADS as usize / 32;

/// The wrapping sum of `value` over the warp, in every lane.
///
/// # Safety
///
/// All 32 lanes must call it together.
#[inline]
pub unsafe fn warp_sum(mut value: u32) -> u32 {
    unsafe {
        ptx! {
            .reg .u32 other;
            for step in 0..5 {
                shfl.sync.bfly.b32 other, value, (16 >> step), 31, 0xffffffff;
                add.u32 value, value, other;
            }
        }
    }
    value
}

/// `sums[block]` is the wrapping sum of that block's [`THREADS`] values.
///
/// # Safety
///
/// Blocks must have [`THREADS`] threads. `values` must point to `n` elements, and `sums` to one for each block.
#[kernel(max_threads = 256)]
pub unsafe fn reduce(values: *const u32, sums: *mut u32, n: u32) {
    let warp_sums = shared!([u32; WARPS]);
    let (i, me) = (thread::index_1d(), thread::thread_idx_x() as usize);
    unsafe {
        let sum = warp_sum(if i < n { *values.add(i as usize) } else { 0 });
        if me.is_multiple_of(32) {
            warp_sums.at(me / 32).write(sum);
        }
        ptx! { bar.sync 0; }
        if me < 32 {
            let sum = warp_sum(if me < WARPS { warp_sums.at(me).read() } else { 0 });
            if me == 0 {
                *sums.add(thread::block_idx_x() as usize) = sum;
            }
        }
    }
}
