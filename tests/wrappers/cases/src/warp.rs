use ptx_runtime::{bf16, f16, kernel, shared, warp};

use crate::harness::{Particle, Thread, Uniform, Value};

/// A value that differs from lane to lane in every byte.
#[inline(always)]
fn of_lane<T: Value>(seed: u64, lane: u32) -> T {
    let mut word = seed.wrapping_add(lane.into());
    T::take(&mut || {
        word = (word ^ word >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(32);
        word
    })
}

/// A mask that holds `thread`'s lane. The lanes outside it use its complement.
#[inline(always)]
fn side(split: u32, thread: u32) -> u32 {
    if split >> (thread % 32) & 1 == 1 { split } else { !split }
}

host! {
    fn lanes(mask: u32) -> impl Iterator<Item = u32> {
        (0..32).filter(move |lane| mask >> lane & 1 == 1)
    }

    fn mask_of(lanes: impl Iterator<Item = u32>) -> u32 {
        lanes.map(|lane| 1 << lane).sum()
    }

    /// What a lane gets when it reads `source`, if that is in range.
    fn shuffled<T: Value>(seed: u64, lane: u32, source: Option<u32>) -> (T, bool) {
        (of_lane(seed, source.unwrap_or(lane)), source.is_some())
    }
}

/// `$source` is the lane that `$lane` reads, as CUDA's programming guide has it.
macro_rules! shuffle {
    ($name:ident, $instruction:literal, |$lane:ident, $which:ident, $width:ident| $source:expr) => {
        case!(
            $name,
            |thread: Thread, seed: Uniform<u64>, which: u32, log: Uniform<u32>| {
                warp::$name::<T>(u32::MAX, of_lane(seed.0, thread.0 % 32), which, 32 >> (log.0 % 6))
            } => {
                let ($lane, $which, $width) = (thread.0 % 32, which % 32, 32 >> (log.0 % 6));
                shuffled::<T>(seed.0, $lane, $source)
            };
            u8: $instruction, u16: $instruction, u32: $instruction, u64: $instruction, u128: $instruction,
            i8: $instruction, i16: $instruction, i32: $instruction, i64: $instruction, i128: $instruction,
            f16: $instruction, bf16: $instruction, f32: $instruction, f64: $instruction, Particle: $instruction
        );
    };
}

shuffle!(warp_shuffle_idx, "shfl.sync.idx", |lane, idx, width| Some(lane / width * width + idx % width));
shuffle!(warp_shuffle_up, "shfl.sync.up", |lane, delta, width| (lane % width >= delta).then(|| lane - delta));
shuffle!(warp_shuffle_down, "shfl.sync.down", |lane, delta, width| (lane % width + delta < width)
    .then(|| lane + delta));
shuffle!(warp_shuffle_xor, "shfl.sync.bfly", |lane, flip, width| Some(lane ^ flip)
    .filter(|x| x / width <= lane / width));

case!(lane_id, |thread: Thread| warp::lane_id() => thread.0 % 32; "%laneid");

#[kernel]
pub unsafe fn number_warps(out: *mut u32) {
    unsafe { *out.add(ptx_runtime::thread::index() as usize) = warp::index() };
}

kernel_case! {
    number_warps covers { "warp::index" => "shfl.sync.idx" }
    |device| {
        let out = device.buffer(&[0_u32; 120]);
        launch!(device, number_warps[[1; 3], [10, 4, 3]](out.ptr()));
        assert_eq!(out.read(), (0..120).map(|thread| thread / 32).collect::<Vec<_>>());
    }
}

macro_rules! vote {
    ($name:ident, $instruction:literal, |$mask:ident, $votes:ident| $reference:expr) => {
        case!(
            $name,
            |thread: Thread, split: Uniform<u32>, votes: Uniform<u32>| {
                warp::$name(side(split.0, thread.0), votes.0 >> (thread.0 % 32) & 1 == 1)
            } => {
                let ($mask, $votes) = (side(split.0, thread.0), votes.0);
                $reference
            };
            $instruction
        );
    };
}

vote!(warp_vote_all, "vote.sync.all", |mask, votes| votes & mask == mask);
vote!(warp_vote_any, "vote.sync.any", |mask, votes| votes & mask != 0);
vote!(warp_vote_ballot, "vote.sync.ballot", |mask, votes| votes & mask);

/// One of two values, as `which` says for this lane. They differ only in the last bit of a `T`.
#[inline(always)]
fn either<T: Value>(which: u32, lane: u32) -> T {
    T::take(&mut || u64::from(which >> (lane % 32) & 1) << (8 * size_of::<T>() - 1))
}

case!(
    warp_match_any,
    |thread: Thread, split: Uniform<u32>, which: Uniform<u32>| {
        warp::warp_match_any::<T>(side(split.0, thread.0), either(which.0, thread.0))
    } => mask_of(lanes(side(split.0, thread.0)).filter(|&lane| either::<u8>(which.0, lane) == either(which.0, thread.0)));
    u32: "match.any.b32", i32: "match.any.b32", f32: "match.any.b32",
    u64: "match.any.b64", i64: "match.any.b64", f64: "match.any.b64"
);

case!(
    warp_match_all,
    |thread: Thread, split: Uniform<u32>, which: Uniform<u32>| {
        warp::warp_match_all::<T>(side(split.0, thread.0), either(which.0, thread.0))
    } => Some(side(split.0, thread.0)).filter(|&mask| which.0 & mask == 0 || which.0 & mask == mask);
    u32: "match.all.b32", i32: "match.all.b32", f32: "match.all.b32",
    u64: "match.all.b64", i64: "match.all.b64", f64: "match.all.b64"
);

macro_rules! reduce {
    ($($name:ident: $op:ident, $combine:expr, $unsigned:literal, $signed:literal;)*) => {$(
        #[cfg(any(ptx_sm = "80", not(ptx_build = "2")))]
        case!(
            $name,
            |thread: Thread, split: Uniform<u32>, seed: Uniform<u64>| {
                warp::warp_reduce::<T>(side(split.0, thread.0), of_lane(seed.0, thread.0 % 32), warp::WarpReductionOp::$op)
            } => lanes(side(split.0, thread.0)).map(|lane| of_lane::<T>(seed.0, lane)).reduce($combine).unwrap();
            u32: $unsigned, i32: $signed, u64: "shfl.sync.bfly", i64: "shfl.sync.bfly"
        );
    )*};
}

reduce! {
    warp_reduce_add: Add, T::wrapping_add, "redux.sync.add", "redux.sync.add";
    warp_reduce_min: Min, T::min, "redux.sync.min.u32", "redux.sync.min.s32";
    warp_reduce_max: Max, T::max, "redux.sync.max.u32", "redux.sync.max.s32";
    warp_reduce_and: And, |a, b| a & b, "redux.sync.and", "redux.sync.and";
    warp_reduce_or: Or, |a, b| a | b, "redux.sync.or", "redux.sync.or";
    warp_reduce_xor: Xor, |a, b| a ^ b, "redux.sync.xor", "redux.sync.xor";
}

/// Small whole numbers, whose sum is exact in any order.
#[inline(always)]
fn whole<T: From<i16>>(seed: u64, lane: u32) -> T {
    of_lane::<i16>(seed, lane).into()
}

macro_rules! reduce_floats {
    ($($name:ident: $op:ident, $combine:expr;)*) => {$(
        #[cfg(any(ptx_sm = "80", not(ptx_build = "2")))]
        case!(
            $name,
            |thread: Thread, split: Uniform<u32>, seed: Uniform<u64>| {
                warp::warp_reduce::<T>(side(split.0, thread.0), whole(seed.0, thread.0 % 32), warp::WarpReductionOp::$op)
            } => lanes(side(split.0, thread.0)).map(|lane| whole::<T>(seed.0, lane)).reduce($combine).unwrap();
            f32: "shfl.sync.bfly", f64: "shfl.sync.bfly"
        );
    )*};
}

reduce_floats! {
    warp_reduce_add: Add, |a, b| a + b;
    warp_reduce_min: Min, T::min;
    warp_reduce_max: Max, T::max;
}

#[cfg(any(ptx_sm = "80", not(ptx_build = "2")))]
#[kernel]
pub unsafe fn sum_in_part_of_a_warp(out: *mut f32) {
    let lane = warp::lane_id();
    unsafe { *out.add(lane as usize) = warp::warp_reduce(u32::MAX, lane as f32, warp::WarpReductionOp::Add) };
}

kernel_case! {
    sum_in_part_of_a_warp covers { "warp::warp_reduce<f32>" => "vote.sync.ballot shfl.sync.idx" }
    |device| {
        let out = device.buffer(&[0.0_f32; 20]);
        launch!(device, sum_in_part_of_a_warp[1, 20](out.ptr()));
        assert_eq!(out.read(), [190.0; 20]);
    }
}

#[kernel]
pub unsafe fn reverse_in_warp(out: *mut [u32; 2]) {
    let (tile, lane) = (shared!([u32; 32]), warp::lane_id());
    let active = warp::activemask();
    unsafe {
        tile.at(lane as usize).write(lane * lane);
        warp::sync_warp(0xf_ffff);
        *out.add(lane as usize) = [active, tile.at(19 - lane as usize).read()];
    }
}

kernel_case! {
    reverse_in_warp covers { "warp::activemask" => "activemask.b32", "warp::sync_warp" => "bar.warp.sync" }
    |device| {
        let out = device.buffer(&[[0_u32; 2]; 20]);
        launch!(device, reverse_in_warp[1, 20](out.ptr()));
        assert_eq!(out.read(), Vec::from_iter((0..20).rev().map(|lane| [0xf_ffff, lane * lane])));
    }
}

#[cfg(any(ptx_sm = "90", not(ptx_build = "2")))]
#[kernel]
pub unsafe fn elect_twice(out: *mut [bool; 2]) {
    unsafe { *out.add(ptx_runtime::thread::index_1d() as usize) = [warp::elect(), warp::elect()] };
}

kernel_case! {
    elect_twice covers { "warp::elect" => "elect.sync" }
    |device| {
        let out = device.buffer(&[[false; 2]; 128]);
        launch!(device, elect_twice[1, 128](out.ptr()));
        for warp in out.read().chunks(32) {
            assert_eq!(Vec::from_iter(warp.iter().filter(|lane| lane.contains(&true))), [&[true; 2]]);
        }
    }
}
