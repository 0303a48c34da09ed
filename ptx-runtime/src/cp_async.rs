//! Copies from global to shared memory that bypass the registers (sm_80).
//!
//! A thread starts copies, closes them into a group with [`commit`], and later [`wait`]s for its older groups. Other
//! threads see the data after a barrier that follows the wait.

use crate::SharedPtr;
use crate::mbarrier::Mbarrier;
use crate::ptx;

/// Copies the size of `T`. Only 16 bytes can bypass L1, and they do.
macro_rules! sized {
    ($to:ident, $from:ident $(, $bytes:ident)?) => {
        match const { copy_size::<T>() } {
            4 => ptx! { cp.async.ca.shared.global [$to], [$from], 4 $(, $bytes)?; },
            8 => ptx! { cp.async.ca.shared.global [$to], [$from], 8 $(, $bytes)?; },
            _ => ptx! { cp.async.cg.shared.global [$to], [$from], 16 $(, $bytes)?; },
        }
    };
}

const fn copy_size<T>() -> usize {
    assert!(matches!(size_of::<T>(), 4 | 8 | 16), "`cp.async` copies 4, 8 or 16 bytes");
    size_of::<T>()
}

/// Starts copying a `T` of 4, 8 or 16 bytes: `cp.async`.
///
/// # Safety
///
/// Both pointers are valid and aligned to the whole size of `T`, and `from` is to global memory. Until the copy is
/// waited for, nothing writes to `from` or touches `to`.
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn copy<T>(to: SharedPtr<T>, from: *const T) {
    unsafe { sized!(to, from) }
}

/// Starts copying the first `bytes` of a `T`, and fills the rest with zeros: `cp.async` with a source size.
///
/// # Safety
///
/// As for [`copy`], but only `bytes` need be readable. `bytes` is at most the size of `T`.
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn copy_partial<T>(to: SharedPtr<T>, from: *const T, bytes: u32) {
    unsafe { sized!(to, from, bytes) }
}

/// Closes the copies that this thread has started into a group: `cp.async.commit_group`.
#[inline(always)]
pub fn commit() {
    ptx! { cp.async.commit_group; }
}

/// Waits for all of this thread's groups but the newest `PENDING`: `cp.async.wait_group`.
#[inline(always)]
pub fn wait<const PENDING: u32>() {
    ptx! { cp.async.wait_group PENDING; }
}

/// Waits for all of this thread's copies, committed or not: `cp.async.wait_all`.
#[inline(always)]
pub fn wait_all() {
    ptx! { cp.async.wait_all; }
}

/// Arrives at a barrier once this thread's earlier copies are done: `cp.async.mbarrier.arrive.noinc`.
///
/// # Safety
///
/// As for [`mbarrier::arrive`](crate::mbarrier::arrive).
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn arrive_when_done(barrier: SharedPtr<Mbarrier>) {
    unsafe {
        ptx! { cp.async.mbarrier.arrive.noinc.shared.b64 [barrier]; }
    }
}
