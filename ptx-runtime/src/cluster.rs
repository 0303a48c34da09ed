//! Clusters: blocks that run at the same time, and reach each other's shared memory (sm_90).
//!
//! `#[kernel(cluster = (2, 1, 1))]` sets their shape. Without it, each block is a cluster of its own.

use core::marker::PhantomData;

use crate::SharedPtr;
use crate::ptx;

/// This block's rank in its cluster, from 0: `%cluster_ctarank`.
#[inline(always)]
pub fn rank() -> u32 {
    let rank;
    ptx! { mov.u32 rank, %cluster_ctarank; }
    rank
}

/// The number of blocks in a cluster: `%cluster_nctarank`.
#[inline(always)]
pub fn size() -> u32 {
    let size;
    ptx! { mov.u32 size, %cluster_nctarank; }
    size
}

/// This cluster's index in the grid, as `[x, y, z]`: `%clusterid`.
#[inline(always)]
pub fn index() -> [u32; 3] {
    let (x, y, z);
    ptx! { mov.u32 x, %clusterid.x; mov.u32 y, %clusterid.y; mov.u32 z, %clusterid.z; }
    [x, y, z]
}

/// The number of clusters in the grid, as `[x, y, z]`: `%nclusterid`.
#[inline(always)]
pub fn count() -> [u32; 3] {
    let (x, y, z);
    ptx! { mov.u32 x, %nclusterid.x; mov.u32 y, %nclusterid.y; mov.u32 z, %nclusterid.z; }
    [x, y, z]
}

/// Arrives at the cluster's barrier, and releases this thread's earlier accesses: `barrier.cluster.arrive`.
///
/// # Safety
///
/// The thread calls [`wait`] before it arrives again.
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn arrive() {
    unsafe {
        ptx! { barrier.cluster.arrive; }
    }
}

/// Arrives without releasing anything, which saves a fence: `barrier.cluster.arrive.relaxed`.
///
/// # Safety
///
/// As for [`arrive`].
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn arrive_relaxed() {
    unsafe {
        ptx! { barrier.cluster.arrive.relaxed; }
    }
}

/// Waits until every thread of the cluster has arrived or exited, and acquires what they released: `barrier.cluster.wait`.
///
/// # Safety
///
/// This thread has arrived since it last waited.
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn wait() {
    unsafe {
        ptx! { barrier.cluster.wait; }
    }
}

/// [`arrive`], and then [`wait`].
///
/// # Safety
///
/// This thread is not between those two.
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn sync() {
    unsafe {
        arrive();
        wait();
    }
}

/// An address in the shared memory of some block of the cluster. [`map`] makes one.
///
/// `u32::from` gives the operand of a `.shared::cluster` instruction.
#[derive(Debug)]
pub struct ClusterPtr<T> {
    pub(crate) address: u32,
    pointee: PhantomData<*mut T>,
}

impl<T> Clone for ClusterPtr<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for ClusterPtr<T> {}

impl<T> From<ClusterPtr<T>> for u32 {
    #[inline(always)]
    fn from(pointer: ClusterPtr<T>) -> Self {
        pointer.address
    }
}

/// The same place in the shared memory of the block with this `rank`: `mapa.shared::cluster`.
///
/// It can be used while that block runs: after a [`sync`] has shown that it started, and before one that lets it exit.
#[inline(always)]
pub fn map<T>(pointer: SharedPtr<T>, rank: u32) -> ClusterPtr<T> {
    let address;
    ptx! { mapa.shared::cluster.u32 address, pointer, rank; }
    ClusterPtr { address, pointee: PhantomData }
}

/// The same as a Rust pointer, for plain accesses and atomics: `cvta.shared::cluster`.
#[inline(always)]
pub fn to_generic<T>(pointer: ClusterPtr<T>) -> *mut T {
    let window: *mut T;
    // SAFETY: `cvta` is undefined outside the cluster's window, and its start is inside it whatever `pointer` is.
    unsafe {
        ptx! { cvta.shared::cluster.u64 window, 0; }
    }
    window.wrapping_byte_add(pointer.address as usize)
}
