//! The tensor memory accelerator, with which one thread copies a whole tile between global and shared memory (sm_90).
//!
//! A load counts its bytes on a barrier, which [`arrive_expect_tx`](crate::mbarrier::arrive_expect_tx) has told to expect
//! them. Stores are closed into groups with [`commit`], and waited for with [`wait`] or [`wait_read`].
//!
//! Coordinates come innermost first, one for each of the tensor's one to five dimensions. Outside the tensor, a load
//! gives the map's fill value and a store writes nothing, but that it writes a row's last 16 bytes whole, also where the
//! row ends within them. A `policy` sets the priority of the lines in L2.
//!
//! ```no_run
//! use ptx_runtime::mbarrier::{self, Mbarrier};
//! use ptx_runtime::{SharedPtr, tma};
//!
//! /// Moves a tile from one tensor to another. One thread calls it, with a new barrier for one arrival.
//! unsafe fn relay(
//!     [from, to]: [*const tma::TensorMap; 2],
//!     at: [i32; 2],
//!     tile: SharedPtr<[f32; 1024]>,
//!     full: SharedPtr<Mbarrier>,
//! ) {
//!     unsafe {
//!         tma::acquire_map(from);
//!         tma::acquire_map(to);
//!         mbarrier::arrive_expect_tx(full, 4096);
//!         tma::load(tile, from, at, full, None);
//!         mbarrier::wait(full, 0);
//!         tma::store(to, at, tile, None);
//!     }
//!     tma::commit();
//!     tma::wait::<0>();
//! }
//! ```

use crate::SharedPtr;
use crate::mbarrier::Mbarrier;
use crate::memory::CachePolicy;
use crate::ptx;

/// A `CUtensorMap`: a tensor's address and shape, and the box of it that one copy moves.
///
/// The host makes it with `cuTensorMapEncodeTiled`. A kernel takes it by value, or by a pointer to global memory.
///
/// # Safety
///
/// A copy may use a map only if all this holds:
///
/// - It was encoded for as many dimensions as the copy has coordinates, and its tensor is still allocated.
/// - It is a kernel's parameter, or in constant or global memory, and not a copy on the stack. The build refuses a copy
///   where it can see one.
/// - If it is in global memory, [`acquire_map`] has followed the last write to it, even one by the host before the
///   launch. The copying thread calls that, or another of its block does and then synchronises with it.
/// - Nothing changes it until the copy is done.
/// - The box starts at an address that is a multiple of 16: so is the first coordinate times the size of an element.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub struct TensorMap([u64; 16]);

/// Runs a copy, with `.L2::cache_hint` if there is a policy.
macro_rules! hinted {
    ($policy:ident, [$($mnemonic:tt)+] $($operands:tt)+) => {
        // SAFETY: the caller of the copy vouches for its operands.
        unsafe {
            match $policy {
                None => ptx! { $($mnemonic)+ $($operands)+; },
                Some(CachePolicy(policy)) => ptx! { $($mnemonic)+.L2::cache_hint $($operands)+, policy; },
            }
        }
    };
}

/// Runs a copy with as many dimensions as the coordinates `$at` have.
macro_rules! ranked {
    ($at:ident, $policy:ident, [$($mnemonic:tt)+] $($operands:tt)+) => {{
        const { assert!(matches!(RANK, 1..=5), "a tensor has one to five dimensions") };
        match *$at.as_slice() {
            [x] => { let $at = [x]; hinted!($policy, [$($mnemonic)+.1d] $($operands)+) }
            [x, y] => { let $at = [x, y]; hinted!($policy, [$($mnemonic)+.2d] $($operands)+) }
            [x, y, z] => { let $at = [x, y, z]; hinted!($policy, [$($mnemonic)+.3d] $($operands)+) }
            [x, y, z, w] => { let $at = [x, y, z, w]; hinted!($policy, [$($mnemonic)+.4d] $($operands)+) }
            [x, y, z, w, v] => { let $at = [x, y, z, w, v]; hinted!($policy, [$($mnemonic)+.5d] $($operands)+) }
            _ => unreachable!(),
        }
    }};
}

/// Starts loading the box whose corner is `at`: `cp.async.bulk.tensor`.
///
/// # Safety
///
/// `map` and `at` are as [`TensorMap`](TensorMap#safety) demands. `to` has room for the box, and is aligned to 128 bytes.
/// Until the phase of `barrier`, which is initialised, is over, nothing touches `to` or writes to the box. Whoever has
/// written the box in this kernel has called [`fence_global`], and whoever has used `to` has called [`fence_shared`].
#[inline(always)]
pub unsafe fn load<T, const RANK: usize>(
    to: SharedPtr<T>,
    map: *const TensorMap,
    at: [i32; RANK],
    barrier: SharedPtr<Mbarrier>,
    policy: Option<CachePolicy>,
) {
    ranked!(at, policy, [cp.async.bulk.tensor.shared::cluster.global.mbarrier::complete_tx::bytes]
        [to], [map, at], [barrier])
}

/// A [`load`] into each block whose rank is a set bit of `blocks`: `cp.async.bulk.tensor.multicast::cluster`.
///
/// Each of them gets the data at its own `to`, and counts the bytes on its own `barrier`.
///
/// # Safety
///
/// As for [`load`], in each of those blocks. None of them exits before the copy is done.
#[inline(always)]
pub unsafe fn load_multicast<T, const RANK: usize>(
    to: SharedPtr<T>,
    map: *const TensorMap,
    at: [i32; RANK],
    barrier: SharedPtr<Mbarrier>,
    blocks: u16,
    policy: Option<CachePolicy>,
) {
    ranked!(at, policy, [cp.async.bulk.tensor.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster]
        [to], [map, at], [barrier], blocks)
}

/// Starts storing the box whose corner is `at`: `cp.async.bulk.tensor`.
///
/// # Safety
///
/// `map` and `at` are as [`TensorMap`](TensorMap#safety) demands, and no coordinate is negative. `from` holds the box and
/// is aligned to 128 bytes; whoever wrote it has called [`fence_shared`]. Until [`wait_read`], it stays as it is and the
/// block doesn't exit. Nothing else touches the box until [`wait`].
#[inline(always)]
pub unsafe fn store<T, const RANK: usize>(
    map: *const TensorMap,
    at: [i32; RANK],
    from: SharedPtr<T>,
    policy: Option<CachePolicy>,
) {
    ranked!(at, policy, [cp.async.bulk.tensor.global.shared::cta.bulk_group] [map, at], [from])
}

/// A [`store`] that adds to each element, atomically: `cp.reduce.async.bulk.tensor.add`.
///
/// # Safety
///
/// As for [`store`], but other reductions may touch the box.
#[inline(always)]
pub unsafe fn store_add<T, const RANK: usize>(
    map: *const TensorMap,
    at: [i32; RANK],
    from: SharedPtr<T>,
    policy: Option<CachePolicy>,
) {
    ranked!(at, policy, [cp.reduce.async.bulk.tensor.global.shared::cta.add.bulk_group] [map, at], [from])
}

/// Starts loading `bytes` in a row, with no tensor map: `cp.async.bulk`.
///
/// # Safety
///
/// Both pointers are valid for `bytes`, and `from` is to global memory. They and `bytes` are multiples of 16. Until the
/// phase of `barrier`, which is initialised, is over, nothing writes to `from` or touches `to`. Whoever has written
/// `from` in this kernel has called [`fence_global`].
#[inline(always)]
pub unsafe fn load_bytes<T>(
    to: SharedPtr<T>,
    from: *const T,
    bytes: u32,
    barrier: SharedPtr<Mbarrier>,
    policy: Option<CachePolicy>,
) {
    hinted!(policy, [cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes] [to], [from], bytes, [barrier])
}

/// [`load_bytes`] into several blocks, as [`load_multicast`] does: `cp.async.bulk.multicast::cluster`.
///
/// # Safety
///
/// As for [`load_bytes`], in each of those blocks. None of them exits before the copy is done.
#[inline(always)]
pub unsafe fn load_bytes_multicast<T>(
    to: SharedPtr<T>,
    from: *const T,
    bytes: u32,
    barrier: SharedPtr<Mbarrier>,
    blocks: u16,
    policy: Option<CachePolicy>,
) {
    hinted!(policy, [cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster]
        [to], [from], bytes, [barrier], blocks)
}

/// Starts storing `bytes` in a row, with no tensor map: `cp.async.bulk`.
///
/// # Safety
///
/// Both pointers are valid for `bytes`, and `to` is to global memory. They and `bytes` are multiples of 16. Fences and
/// waits are as for [`store`].
#[inline(always)]
pub unsafe fn store_bytes<T>(to: *mut T, from: SharedPtr<T>, bytes: u32, policy: Option<CachePolicy>) {
    hinted!(policy, [cp.async.bulk.global.shared::cta.bulk_group] [to], [from], bytes)
}

/// Closes the stores that this thread has started into a group: `cp.async.bulk.commit_group`.
#[inline(always)]
pub fn commit() {
    ptx! { cp.async.bulk.commit_group; }
}

/// Waits for all of this thread's groups but the newest `PENDING`: `cp.async.bulk.wait_group`.
#[inline(always)]
pub fn wait<const PENDING: u32>() {
    ptx! { cp.async.bulk.wait_group PENDING; }
}

/// Waits only until those groups have read their shared memory, which is then free: `cp.async.bulk.wait_group.read`.
#[inline(always)]
pub fn wait_read<const PENDING: u32>() {
    ptx! { cp.async.bulk.wait_group.read PENDING; }
}

/// Orders this thread's accesses to shared memory before later copies and `wgmma`s: `fence.proxy.async.shared::cta`.
///
/// Each thread calls it before the barrier that the copy follows. Readers need it as writers do, since a load may still be
/// under way when its thread arrives at an mbarrier.
#[inline(always)]
pub fn fence_shared() {
    ptx! { fence.proxy.async.shared::cta; }
}

/// The same for its writes to global memory: `fence.proxy.async.global`.
#[inline(always)]
pub fn fence_global() {
    ptx! { fence.proxy.async.global; }
}

/// Starts fetching a map, so that the first copy needn't wait for it: `prefetch.tensormap`.
///
/// # Safety
///
/// `map` is encoded, and is where [`TensorMap`](TensorMap#safety) says that it may be.
#[inline(always)]
pub unsafe fn prefetch_map(map: *const TensorMap) {
    unsafe {
        ptx! { prefetch.tensormap [map]; }
    }
}

/// Makes later copies see a map in global memory: `fence.proxy.tensormap::generic.acquire.sys`.
///
/// Each block needs it. A kernel that wrote the map must first have run `fence.proxy.tensormap::generic.release`.
///
/// # Safety
///
/// `map` is valid, and in global memory.
#[inline(always)]
pub unsafe fn acquire_map(map: *const TensorMap) {
    unsafe {
        ptx! { fence.proxy.tensormap::generic.acquire.sys [map], 128; }
    }
}
