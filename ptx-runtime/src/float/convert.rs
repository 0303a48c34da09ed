//! Conversions between formats.

use super::Round;
use crate::ptx;

/// What [`convert`] can make of a `Source`: `f32` of an `f64`; and `i32`, `f16` or, from sm_80 on, `bf16` of an `f32`.
pub trait RoundFrom<Source>: sealed::RoundFrom<Source> {}

/// `f16` or, from sm_80 on, `bf16`.
pub trait Half: sealed::Half {}

mod sealed {
    pub trait RoundFrom<Source> {
        fn round_from(a: Source, round: super::Round) -> Self;
    }

    pub trait Half: Copy {
        fn widen_to_f32(a: Self) -> f32;
        #[cfg(any(ptx_sm = "80", not(ptx_build = "2")))]
        fn narrow_from_pair(pair: [f32; 2]) -> [Self; 2];
    }
}

/// Rounds to a narrower float, or to an integer, which saturates and takes NaN for zero: `cvt`.
///
/// ```
/// # use ptx_runtime::{f16, float::{self, Round}};
/// let half: f16 = float::convert(1e6, Round::Zero);
/// assert_eq!(half, f16::MAX);
/// assert_eq!(float::convert::<i32, _>(2.5, Round::Nearest), 2);
/// ```
#[inline(always)]
pub fn convert<T: RoundFrom<Source>, Source>(a: Source, round: Round) -> T {
    T::round_from(a, round)
}

/// The `f32` that equals a half: `cvt.f32.f16` or `cvt.f32.bf16`.
///
/// ```
/// # use ptx_runtime::{f16, float};
/// assert_eq!(float::widen(f16::MAX), 65504.0);
/// ```
#[inline(always)]
pub fn widen<T: Half>(a: T) -> f32 {
    T::widen_to_f32(a)
}

/// Rounds two floats at once to the nearest halves: `cvt.rn.f16x2.f32` or `cvt.rn.bf16x2.f32`. From sm_80 on.
///
/// ```
/// # use ptx_runtime::{bf16, float};
/// assert_eq!(float::narrow_pair::<bf16>([1.0, -1.001]), [bf16::ONE, bf16::NEG_ONE]);
/// ```
#[cfg(any(ptx_sm = "80", not(ptx_build = "2")))]
#[inline(always)]
pub fn narrow_pair<T: Half>(pair: [f32; 2]) -> [T; 2] {
    T::narrow_from_pair(pair)
}

/// Rounds to the 10 fraction bits that tensor cores use, with ties away from zero: `cvt.rna.tf32.f32`. From sm_80 on.
///
/// ```
/// # use ptx_runtime::float;
/// assert_eq!(float::to_tf32(2049.0), 2050.0);
/// ```
#[cfg(any(ptx_sm = "80", not(ptx_build = "2")))]
#[inline(always)]
pub fn to_tf32(a: f32) -> f32 {
    let result: f32;
    ptx! { cvt.rna.tf32.f32 result, a; }
    result
}

/// One of the two formats of 8-bit floats. Pass a constant, and choosing costs nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fp8 {
    /// 4 bits of exponent and 3 of fraction: up to 448, with no infinity.
    E4M3,
    /// 5 bits of exponent and 2 of fraction: up to 57344.
    E5M2,
}

/// Rounds two floats to the nearest finite 8-bit ones: `cvt.rn.satfinite.e4m3x2.f32` or `.e5m2x2`. From sm_89 on.
///
/// ```
/// # use ptx_runtime::float::{self, Fp8};
/// assert_eq!(float::to_fp8([1.0, 1000.0], Fp8::E4M3), [0x38, 0x7e]);
/// ```
#[cfg(any(ptx_sm = "89", not(ptx_build = "2")))]
#[inline(always)]
pub fn to_fp8(pair: [f32; 2], format: Fp8) -> [u8; 2] {
    let result: [u8; 2];
    match format {
        Fp8::E4M3 => ptx! { cvt.rn.satfinite.e4m3x2.f32 result, pair[1], pair[0]; },
        Fp8::E5M2 => ptx! { cvt.rn.satfinite.e5m2x2.f32 result, pair[1], pair[0]; },
    }
    result
}

/// The halves that equal two 8-bit floats: `cvt.rn.f16x2.e4m3x2` or `.e5m2x2`. From sm_89 on.
///
/// ```
/// # use ptx_runtime::float::{self, Fp8};
/// assert_eq!(float::from_fp8([0x38, 0x7e], Fp8::E4M3).map(float::widen), [1.0, 448.0]);
/// ```
#[cfg(any(ptx_sm = "89", not(ptx_build = "2")))]
#[inline(always)]
pub fn from_fp8(pair: [u8; 2], format: Fp8) -> [crate::f16; 2] {
    let result: [crate::f16; 2];
    match format {
        Fp8::E4M3 => ptx! { cvt.rn.f16x2.e4m3x2 result, pair; },
        Fp8::E5M2 => ptx! { cvt.rn.f16x2.e5m2x2 result, pair; },
    }
    result
}

macro_rules! round_from {
    ($source:ty => $result:ty, $($instruction:tt)+) => {
        impl RoundFrom<$source> for $result {}

        impl sealed::RoundFrom<$source> for $result {
            #[inline(always)]
            fn round_from(a: $source, round: Round) -> Self {
                rounded!(round, $($instruction)+ a)
            }
        }
    };
}

macro_rules! half {
    ($half:ident, $pair:ident) => {
        round_from!(f32 => crate::$half, cvt.$half.f32);

        impl Half for crate::$half {}

        impl sealed::Half for crate::$half {
            #[inline(always)]
            fn widen_to_f32(a: Self) -> f32 {
                let result;
                ptx! { cvt.f32.$half result, a; }
                result
            }

            #[cfg(any(ptx_sm = "80", not(ptx_build = "2")))]
            #[inline(always)]
            fn narrow_from_pair(pair: [f32; 2]) -> [Self; 2] {
                let result: [Self; 2];
                ptx! { cvt.rn.$pair.f32 result, pair[1], pair[0]; }
                result
            }
        }
    };
}

round_from!(f64 => f32, cvt.f32.f64);
round_from!(f32 => i32, [rni rzi rmi rpi], cvt.s32.f32);
half!(f16, f16x2);
#[cfg(any(ptx_sm = "80", not(ptx_build = "2")))]
half!(bf16, bf16x2);
