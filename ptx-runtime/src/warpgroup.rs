//! Moving registers between warpgroups, the runs of four warps that start at a multiple of 128 threads (sm_90a).
//!
//! A producer gives registers up, so that consumers can hold larger accumulators. ptxas heeds this only in a kernel with
//! launch bounds, such as `#[kernel(max_threads = 384, min_blocks = 1)]`.

use crate::ptx;

/// Waits for registers until each thread has `COUNT`, a multiple of 8 from 24 to 256: `setmaxnreg.inc`.
///
/// # Safety
///
/// The whole warpgroup makes this same call, and has synchronised since its last change. `COUNT` is no less than it has.
#[inline(always)]
pub unsafe fn grow_registers<const COUNT: u32>() {
    unsafe {
        ptx! { setmaxnreg.inc.sync.aligned.u32 COUNT; }
    }
}

/// Gives up all but `COUNT` of each thread's registers, a multiple of 8 from 24 to 256: `setmaxnreg.dec`.
///
/// # Safety
///
/// The whole warpgroup makes this same call, and has synchronised since its last change. `COUNT` is no more than it has.
#[inline(always)]
pub unsafe fn shrink_registers<const COUNT: u32>() {
    unsafe {
        ptx! { setmaxnreg.dec.sync.aligned.u32 COUNT; }
    }
}
