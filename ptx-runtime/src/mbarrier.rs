//! Barriers in shared memory, at which arriving and waiting are separate steps (sm_80).
//!
//! A barrier goes through phases. One ends when the number of arrivals given to [`init`] have come and, from sm_90 on,
//! the bytes that it was told to expect have been copied. A waiter names the phase by its parity: 0 for the first, 1
//! for the second, and so on in turn. On a new barrier, a wait for parity 1 returns at once, which lets a producer
//! start on empty buffers.

use crate::SharedPtr;
#[cfg(any(ptx_sm = "90", not(ptx_build = "2")))]
use crate::cluster::ClusterPtr;
use crate::ptx;

/// The eight bytes of a barrier. Declare them with `shared!(Mbarrier)` or `shared!([Mbarrier; N])`.
#[derive(Debug)]
#[repr(transparent)]
pub struct Mbarrier(u64);

/// Sets up a barrier for `arrivals` in each phase, from 1 to 2²⁰ − 1: `mbarrier.init`.
///
/// # Safety
///
/// - `barrier` is aligned to 8 bytes and in this block's shared memory, and `arrivals` is in that range.
/// - It is not initialised already: a second `init` needs an [`invalidate`] before it. Until that, nothing but the
///   barrier's own instructions touches its bytes.
/// - Other threads synchronise with this one before they use it, and a bulk copy uses it only after this thread has called
///   `tma::fence_shared` or `fence_init`.
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn init(barrier: SharedPtr<Mbarrier>, arrivals: u32) {
    unsafe {
        ptx! { mbarrier.init.shared.b64 [barrier], arrivals; }
    }
}

/// Publishes this thread's [`init`]s to the cluster, ahead of a cluster barrier: `fence.mbarrier_init`.
#[cfg(any(ptx_sm = "90", not(ptx_build = "2")))]
#[inline(always)]
pub fn fence_init() {
    ptx! { fence.mbarrier_init.release.cluster; }
}

/// Ends a barrier's life, so that its bytes can be used for something else: `mbarrier.inval`.
///
/// # Safety
///
/// `barrier` is initialised, and no thread or copy is using it.
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn invalidate(barrier: SharedPtr<Mbarrier>) {
    unsafe {
        ptx! { mbarrier.inval.shared.b64 [barrier]; }
    }
}

/// Arrives, and releases this thread's earlier accesses to the block's waiters: `mbarrier.arrive`.
///
/// # Safety
///
/// `barrier` is initialised, the phase still expects an arrival, and some thread has waited for the phase before it.
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn arrive(barrier: SharedPtr<Mbarrier>) {
    unsafe {
        ptx! { mbarrier.arrive.shared.b64 _, [barrier]; }
    }
}

/// Makes the phase wait for `bytes` more to be copied: `mbarrier.expect_tx`.
///
/// # Safety
///
/// `barrier` is initialised, and fewer than 2²⁰ bytes are outstanding.
#[cfg(any(ptx_sm = "90", not(ptx_build = "2")))]
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn expect_tx(barrier: SharedPtr<Mbarrier>, bytes: u32) {
    unsafe {
        ptx! { mbarrier.expect_tx.shared.b64 [barrier], bytes; }
    }
}

/// [`expect_tx`] and then [`arrive`], in one step: `mbarrier.arrive.expect_tx`.
///
/// # Safety
///
/// As for those two.
#[cfg(any(ptx_sm = "90", not(ptx_build = "2")))]
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn arrive_expect_tx(barrier: SharedPtr<Mbarrier>, bytes: u32) {
    unsafe {
        ptx! { mbarrier.arrive.expect_tx.shared.b64 _, [barrier], bytes; }
    }
}

/// Arrives at a barrier in any block of the cluster: `mbarrier.arrive.shared::cluster`.
///
/// This is the cheap way to hand a buffer back to a bulk or tensor copy. It doesn't order this thread's reads and writes
/// with those of the other block's threads: [`arrive_remote_release`] does.
///
/// # Safety
///
/// As for [`arrive`], and the barrier's block has not exited.
#[cfg(any(ptx_sm = "90", not(ptx_build = "2")))]
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn arrive_remote(barrier: ClusterPtr<Mbarrier>) {
    unsafe {
        ptx! { mbarrier.arrive.shared::cluster.b64 _, [barrier.address]; }
    }
}

/// [`arrive_remote`], releasing this thread's writes to those in [`wait_cluster`]: `mbarrier.arrive.release.cluster`.
///
/// # Safety
///
/// As for [`arrive_remote`].
#[cfg(any(ptx_sm = "90", not(ptx_build = "2")))]
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn arrive_remote_release(barrier: ClusterPtr<Mbarrier>) {
    unsafe {
        ptx! { mbarrier.arrive.release.cluster.shared::cluster.b64 _, [barrier.address]; }
    }
}

/// Whether the phase with this `parity` is over, without waiting: `mbarrier.test_wait.parity`.
///
/// # Safety
///
/// `barrier` is initialised, and `parity` is 0 or 1.
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn test(barrier: SharedPtr<Mbarrier>, parity: u32) -> bool {
    let over;
    unsafe {
        ptx! { mbarrier.test_wait.parity.shared.b64 over, [barrier], parity; }
    }
    over
}

/// Waits until the phase with this `parity` is over, and acquires what the block released and what was copied in it.
///
/// It loops on `mbarrier.try_wait.parity`, which sleeps; before sm_90, on [`test`](test()).
///
/// # Safety
///
/// As for [`test`](test()).
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn wait(barrier: SharedPtr<Mbarrier>, parity: u32) {
    #[cfg(not(ptx_sm = "90"))]
    while !unsafe { test(barrier, parity) } {}
    #[cfg(ptx_sm = "90")]
    unsafe {
        ptx! {
            .reg .pred over;
            AGAIN: mbarrier.try_wait.parity.shared.b64 over, [barrier], parity;
            @!over bra AGAIN;
        }
    }
}

/// [`wait`], acquiring what other blocks of the cluster released too: `mbarrier.try_wait.parity.acquire.cluster`.
///
/// # Safety
///
/// As for [`test`](test()).
#[cfg(any(ptx_sm = "90", not(ptx_build = "2")))]
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn wait_cluster(barrier: SharedPtr<Mbarrier>, parity: u32) {
    unsafe {
        ptx! {
            .reg .pred over;
            AGAIN: mbarrier.try_wait.parity.acquire.cluster.shared.b64 over, [barrier], parity;
            @!over bra AGAIN;
        }
    }
}
