//! What the 32 lanes of a warp do together: shuffles, votes, matches and reductions.
//!
//! The names and signatures are those of `cuda_std::warp`.
//!
//! ```
//! use ptx_runtime::{cpu, warp};
//!
//! cpu::launch(1, 32, || {
//!     let mut sum = warp::lane_id() as f32;
//!     for step in [16, 8, 4, 2, 1] {
//!         sum += unsafe { warp::warp_shuffle_xor(u32::MAX, sum, step, 32).0 };
//!     }
//!     assert_eq!(sum, 496.0);
//! });
//! ```
//!
//! # Masks
//!
//! A `mask` has a bit for each lane that takes part. The caller's own lane must be in it, and every lane in it that
//! has not exited must call the same function with the same mask.

use core::hint::assert_unchecked;

use crate::number::{Number, cast, implement};
use crate::ptx;

/// What shuffles take: a number, an array, or a type of your own that is bytemuck's `Pod`.
#[doc(no_inline)]
pub use bytemuck::Pod as WarpShuffleValue;

/// A type that matches take. Floats are compared by their bits.
pub trait WarpMatchValue: Number {}

/// A type that [`warp_reduce`] takes.
#[cfg(any(ptx_sm = "80", not(ptx_build = "2")))]
pub trait WarpReduceValue: Number {}

implement!(WarpMatchValue for u32, i32, u64, i64, f32, f64);
#[cfg(any(ptx_sm = "80", not(ptx_build = "2")))]
implement!(WarpReduceValue for u32, i32, u64, i64, f32, f64);

/// The thread's index in its warp: `%laneid`.
///
/// ```
/// # use ptx_runtime::{cpu, thread, warp};
/// cpu::launch(1, 64, || assert_eq!(warp::lane_id(), thread::thread_idx_x() % 32));
/// ```
#[inline(always)]
pub fn lane_id() -> u32 {
    let lane: u32;
    ptx! { mov.u32 lane, %laneid; }
    // SAFETY: a warp has 32 lanes.
    unsafe { assert_unchecked(lane < 32) };
    lane
}

/// The warp's index in its block: `shfl.sync.idx`.
///
/// Unlike a division of the thread's index, it shows ptxas that all lanes have one value. What follows from it can then
/// stay in uniform registers, and a branch on it is known to keep the warp together.
///
/// ```
/// # use ptx_runtime::{cpu, thread, warp};
/// cpu::launch(1, 64, || assert_eq!(unsafe { warp::index() }, thread::thread_idx_x() / 32));
/// ```
///
/// # Safety
///
/// Every lane of the warp that has not exited must call it, and lane 0 has not.
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn index() -> u32 {
    let (at, size) = (crate::thread::thread_idx(), crate::thread::block_dim());
    let thread = (at.z * size.y + at.y) * size.x + at.x;
    unsafe { warp_shuffle_idx(u32::MAX, thread / 32, 0, 32).0 }
}

/// The lanes that happen to be running this call together: `activemask`. They may be fewer than took the branch.
///
/// ```
/// # use ptx_runtime::{cpu, warp};
/// cpu::launch(1, 8, || assert_eq!(warp::activemask(), 0xff));
/// ```
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub fn activemask() -> u32 {
    let mask;
    ptx! { activemask.b32 mask; }
    mask
}

/// Waits for the lanes of `mask`, and orders memory accesses among them: `bar.warp.sync`.
///
/// ```
/// # use ptx_runtime::{cpu, shared, warp};
/// cpu::launch(1, 32, || unsafe {
///     let (tile, lane) = (shared!([u32; 32]), warp::lane_id());
///     tile.at(lane as usize).write(lane);
///     warp::sync_warp(u32::MAX);
///     assert_eq!(tile.at(31).read(), 31);
/// });
/// ```
///
/// # Safety
///
/// See [Masks](self#masks).
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn sync_warp(mask: u32) {
    unsafe {
        ptx! { bar.warp.sync mask; }
    }
}

/// `$end` is the last lane of a segment that the shuffle can reach, in the direction that it reads.
macro_rules! shuffles {
    ($($(#[$doc:meta])* $name:ident($which:ident) = $mode:ident to $end:literal, $example:literal;)*) => {$(
        $(#[$doc])*
        ///
        /// The warp is split into segments of `width` lanes, which are numbered from 0 in each. The `bool` says whether
        /// the source was in range; if not, the result is the lane's own `value`. It takes a `shfl` for each 4 bytes.
        ///
        /// ```
        /// # use ptx_runtime::{cpu, warp::*};
        /// cpu::launch(1, 32, || {
        ///     let lane = lane_id();
        #[doc = concat!("    let (value, _) = unsafe { ", stringify!($name), "(u32::MAX, lane, 1, 32) };")]
        #[doc = concat!("    assert_eq!(value, ", $example, ");")]
        /// });
        /// ```
        ///
        /// # Panics
        ///
        /// Unless `width` is a power of two up to 32.
        ///
        /// # Safety
        ///
        /// See [Masks](self#masks). The lane that is read must be in `mask` too.
        #[inline(always)]
        #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
        pub unsafe fn $name<T: WarpShuffleValue>(mask: u32, value: T, $which: u32, width: u32) -> (T, bool) {
            assert!(width.is_power_of_two() && width <= 32, "`width` must be a power of two up to 32");
            let bounds = (32 - width) << 8 | $end;
            let (mut received, mut in_range) = (value, false);
            let bytes = bytemuck::bytes_of_mut(&mut received);
            // A value of no bytes is shuffled too, for `in_range`.
            for start in (0..size_of::<T>().div_ceil(4).max(1)).map(|word| 4 * word) {
                let (mut word, len) = ([0_u8; 4], (size_of::<T>() - start).min(4));
                word[..len].copy_from_slice(&bytes[start..][..len]);
                let mut bits = u32::from_le_bytes(word);
                unsafe { ptx! { shfl.sync.$mode.b32 bits|in_range, bits, $which, bounds, mask; } }
                bytes[start..][..len].copy_from_slice(&bits.to_le_bytes()[..len]);
            }
            (received, in_range)
        }
    )*};
}

shuffles! {
    /// The `value` of lane `idx % width`: `shfl.sync.idx`.
    warp_shuffle_idx(idx) = idx to 31, "1";
    /// The `value` of the lane `delta % 32` below this one: `shfl.sync.up`.
    warp_shuffle_up(delta) = up to 0, "lane.saturating_sub(1)";
    /// The `value` of the lane `delta % 32` above this one: `shfl.sync.down`.
    warp_shuffle_down(delta) = down to 31, "(lane + 1).min(31)";
    /// The `value` of lane `lane_id() ^ lane_mask % 32`, which may also be in an earlier segment: `shfl.sync.bfly`.
    warp_shuffle_xor(lane_mask) = bfly to 31, "lane ^ 1";
}

macro_rules! votes {
    ($($(#[$doc:meta])* $name:ident -> $result:ty = $mode:ident.$type:ident, $example:literal;)*) => {$(
        $(#[$doc])*
        ///
        /// ```
        /// # use ptx_runtime::{cpu, warp::*};
        #[doc = concat!("cpu::launch(1, 32, || assert_eq!(unsafe { ", stringify!($name), "(u32::MAX, lane_id() < 4) }, ", $example, "));")]
        /// ```
        ///
        /// # Safety
        ///
        /// See [Masks](self#masks).
        #[inline(always)]
        #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
        pub unsafe fn $name(mask: u32, predicate: bool) -> $result {
            let result;
            unsafe { ptx! { vote.sync.$mode.$type result, predicate, mask; } }
            result
        }
    )*};
}

votes! {
    /// Whether `predicate` holds in all the lanes of `mask`: `vote.sync.all`.
    warp_vote_all -> bool = all.pred, false;
    /// Whether `predicate` holds in any lane of `mask`: `vote.sync.any`.
    warp_vote_any -> bool = any.pred, true;
    /// The lanes of `mask` in which `predicate` holds: `vote.sync.ballot`.
    warp_vote_ballot -> u32 = ballot.b32, 15;
}

/// The lanes of `mask` whose `value` equals this lane's: `match.any.sync`.
///
/// ```
/// # use ptx_runtime::{cpu, warp::*};
/// cpu::launch(1, 32, || {
///     let half = lane_id() / 16;
///     assert_eq!(unsafe { warp_match_any(u32::MAX, half) }, 0xffff << (16 * half));
/// });
/// ```
///
/// # Safety
///
/// See [Masks](self#masks).
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn warp_match_any<T: WarpMatchValue>(mask: u32, value: T) -> u32 {
    let lanes;
    match T::BITS {
        32 => unsafe {
            ptx! { match.any.sync.b32 lanes, cast::<T, u32>(value), mask; }
        },
        _ => unsafe {
            ptx! { match.any.sync.b64 lanes, cast::<T, u64>(value), mask; }
        },
    }
    lanes
}

/// The lanes of `mask`, if they all have the same `value`: `match.all.sync`.
///
/// ```
/// # use ptx_runtime::{cpu, warp::*};
/// cpu::launch(1, 32, || unsafe {
///     assert_eq!(warp_match_all(u32::MAX, 1.5_f32), Some(u32::MAX));
///     assert_eq!(warp_match_all(u32::MAX, lane_id()), None);
/// });
/// ```
///
/// # Safety
///
/// See [Masks](self#masks).
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn warp_match_all<T: WarpMatchValue>(mask: u32, value: T) -> Option<u32> {
    let (lanes, same): (u32, bool);
    match T::BITS {
        32 => unsafe {
            ptx! { match.all.sync.b32 lanes|same, cast::<T, u32>(value), mask; }
        },
        _ => unsafe {
            ptx! { match.all.sync.b64 lanes|same, cast::<T, u64>(value), mask; }
        },
    }
    same.then_some(lanes)
}

/// How [`warp_reduce`] combines values.
#[cfg(any(ptx_sm = "80", not(ptx_build = "2")))]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WarpReductionOp {
    /// The sum, which wraps for integers.
    Add,
    /// The smallest. Floats skip NaN, as `f32::min` does.
    Min,
    /// The largest, likewise.
    Max,
    /// The bits that are set in all.
    And,
    /// The bits that are set in any.
    Or,
    /// The bits that are set in an odd number.
    Xor,
}

/// Combines the `value` of all the lanes of `mask`, and gives each the result: `redux.sync` (sm_80).
///
/// That instruction takes 32-bit integers. Other types take five shuffles in a whole warp, and otherwise one for each
/// lane. Floats are added in an order that depends only on which lanes take part, so every lane gets the same bits.
///
/// ```
/// # use ptx_runtime::{cpu, warp::*};
/// cpu::launch(1, 32, || assert_eq!(unsafe { warp_reduce(u32::MAX, lane_id(), WarpReductionOp::Add) }, 496));
/// ```
///
/// # Safety
///
/// See [Masks](self#masks).
#[cfg(any(ptx_sm = "80", not(ptx_build = "2")))]
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn warp_reduce<T: WarpReduceValue>(mask: u32, value: T, op: WarpReductionOp) -> T {
    macro_rules! redux {
        ($op:ident.$type:ident as $rust:ty) => {{
            let result: $rust;
            unsafe {
                ptx! { redux.sync.$op.$type result, cast::<T, $rust>(value), mask; }
            }
            cast(result)
        }};
    }
    match op {
        _ if T::FLOAT || T::BITS > 32 => unsafe { reduce_by_shuffles(mask, value, op) },
        WarpReductionOp::Add => redux!(add.u32 as u32),
        WarpReductionOp::Min if T::SIGNED => redux!(min.s32 as i32),
        WarpReductionOp::Min => redux!(min.u32 as u32),
        WarpReductionOp::Max if T::SIGNED => redux!(max.s32 as i32),
        WarpReductionOp::Max => redux!(max.u32 as u32),
        WarpReductionOp::And => redux!(and.b32 as u32),
        WarpReductionOp::Or => redux!(or.b32 as u32),
        WarpReductionOp::Xor => redux!(xor.b32 as u32),
    }
}

#[cfg(any(ptx_sm = "80", not(ptx_build = "2")))]
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
unsafe fn reduce_by_shuffles<T: Number>(mask: u32, value: T, op: WarpReductionOp) -> T {
    // `mask` may name lanes that have exited, and a shuffle can't read those.
    let lanes = unsafe { warp_vote_ballot(mask, true) };
    if lanes == u32::MAX {
        let mut total = value;
        for step in [16, 8, 4, 2, 1] {
            total = combine(total, unsafe { warp_shuffle_xor(u32::MAX, total, step, 32).0 }, op);
        }
        return total;
    }
    let mut total = unsafe { warp_shuffle_idx(lanes, value, lanes.trailing_zeros(), 32).0 };
    let mut rest = lanes & (lanes - 1);
    while rest != 0 {
        total = combine(total, unsafe { warp_shuffle_idx(lanes, value, rest.trailing_zeros(), 32).0 }, op);
        rest &= rest - 1;
    }
    total
}

/// Unlike Rust's `min` and `max`, the instructions order the zeros, so either order of `a` and `b` gives the same bits.
#[cfg(any(ptx_sm = "80", not(ptx_build = "2")))]
#[inline(always)]
fn combine<T: Number>(a: T, b: T, op: WarpReductionOp) -> T {
    macro_rules! apply {
        ($($op:ident).+ as $rust:ty) => {{
            let result: $rust;
            ptx! { $($op).+ result, cast::<T, $rust>(a), cast::<T, $rust>(b); }
            cast(result)
        }};
        ($op:ident) => {
            match (T::FLOAT, T::BITS, T::SIGNED) {
                (true, 32, _) => apply!($op.f32 as f32),
                (true, ..) => apply!($op.f64 as f64),
                (.., true) => apply!($op.s64 as i64),
                _ => apply!($op.u64 as u64),
            }
        };
    }
    match op {
        WarpReductionOp::Add if T::FLOAT && T::BITS == 32 => cast(cast::<T, f32>(a) + cast::<T, f32>(b)),
        WarpReductionOp::Add if T::FLOAT => cast(cast::<T, f64>(a) + cast::<T, f64>(b)),
        WarpReductionOp::Add => cast(cast::<T, u64>(a).wrapping_add(cast(b))),
        WarpReductionOp::Min => apply!(min),
        WarpReductionOp::Max => apply!(max),
        WarpReductionOp::And => cast(cast::<T, u64>(a) & cast::<T, u64>(b)),
        WarpReductionOp::Or => cast(cast::<T, u64>(a) | cast::<T, u64>(b)),
        WarpReductionOp::Xor => cast(cast::<T, u64>(a) ^ cast::<T, u64>(b)),
    }
}

/// True in one lane of the warp, the same each time: `elect.sync`.
///
/// Use it to pick the thread that issues a tensor copy.
///
/// # Safety
///
/// Every lane of the warp that has not exited must call it.
#[cfg(any(ptx_sm = "90", not(ptx_build = "2")))]
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn elect() -> bool {
    let elected;
    unsafe {
        ptx! { elect.sync _|elected, -1; }
    }
    elected
}
