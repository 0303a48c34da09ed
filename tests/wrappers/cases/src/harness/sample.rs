//! Seeded arguments: a mix of edge values, small ones and random bits.

use fastrand::Rng;
use ptx_runtime::{bf16, f16};

use super::{Thread, Uniform, Value};

/// Where one thread's arguments come from.
pub struct Sampler {
    /// The thread's own generator.
    pub rng: Rng,
    warp_rng: Rng,
    thread: u32,
}

/// A type that a `case!` can take as an argument.
pub trait Sample: Value {
    /// The next one.
    fn sample(sampler: &mut Sampler) -> Self;
}

/// A value for each of `count` threads. The same `seed` gives the same ones.
pub fn samples<T: Sample>(count: usize, seed: u32) -> Vec<T> {
    let rng = |stream: u32| Rng::with_seed(u64::from(seed) << 32 | u64::from(stream)).fork();
    let sampler = |thread| Sampler { rng: rng(thread), warp_rng: rng(!(thread / 32)), thread };
    (0..count as u32).map(|thread| T::sample(&mut sampler(thread))).collect()
}

macro_rules! integers {
    ($($type:ident)*) => {$(
        impl Sample for $type {
            fn sample(Sampler { rng, .. }: &mut Sampler) -> Self {
                let nudge = rng.i8(-1..=1) as Self;
                match rng.u8(..8) {
                    0 => nudge,
                    1 => ((1 as Self) << (Self::BITS - 1)).wrapping_add(nudge),
                    2 => ((1 as Self) << rng.u32(..Self::BITS)).wrapping_add(nudge),
                    // Shift amounts and bit positions.
                    3 | 4 => rng.u8(..70) as Self,
                    _ => rng.u128(..) as Self,
                }
            }
        }
    )*};
}

integers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

macro_rules! floats {
    ($($type:ident: $bits:ident, $from_f64:expr;)*) => {$(
        impl Sample for $type {
            fn sample(Sampler { rng, .. }: &mut Sampler) -> Self {
                let edges = [$from_f64(0.0), $from_f64(1.0), Self::MIN_POSITIVE, Self::MAX, Self::INFINITY, Self::NAN];
                let magnitude = match rng.u8(..8) {
                    0 => edges[rng.usize(..edges.len())],
                    1 => Self::from_bits(edges[rng.usize(..edges.len())].to_bits().wrapping_add_signed(rng.i8(-2..=2).into())),
                    // Ties, for rounding to integers.
                    2 => $from_f64(f64::from(rng.u8(..)) / 4.0),
                    3..6 => $from_f64((1.0 + rng.f64()) * 2_f64.powi(rng.i32(-12..12))),
                    _ => Self::from_bits(rng.$bits(..)),
                };
                if rng.bool() { -magnitude } else { magnitude }
            }
        }
    )*};
}

floats! {
    f16: u16, f16::from_f64;
    bf16: u16, bf16::from_f64;
    f32: u32, |x: f64| x as f32;
    f64: u64, f64::from;
}

impl Sample for bool {
    fn sample(sampler: &mut Sampler) -> Self {
        sampler.rng.bool()
    }
}

impl<T: Sample, const N: usize> Sample for [T; N] {
    fn sample(sampler: &mut Sampler) -> Self {
        // Equal elements make carries run the whole length.
        let (first, repeats) = (T::sample(sampler), sampler.rng.u8(..4) == 0);
        std::array::from_fn(|_| if repeats { first } else { T::sample(sampler) })
    }
}

impl Sample for Thread {
    fn sample(sampler: &mut Sampler) -> Self {
        Self(sampler.thread)
    }
}

impl<T: Sample> Sample for Uniform<T> {
    fn sample(Sampler { warp_rng, thread, .. }: &mut Sampler) -> Self {
        Self(T::sample(&mut Sampler { rng: warp_rng.fork(), warp_rng: warp_rng.fork(), thread: *thread }))
    }
}

macro_rules! tuples {
    ($(($($type:ident)*))*) => {$(
        #[allow(unused_variables, clippy::unused_unit)]
        impl<$($type: Sample),*> Sample for ($($type,)*) {
            fn sample(sampler: &mut Sampler) -> Self {
                ($($type::sample(sampler),)*)
            }
        }
    )*};
}

tuples!(() (A) (A B) (A B C) (A B C D) (A B C D E));
