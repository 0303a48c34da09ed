//! Integer products, dot products and sums of differences that Rust has no operator for.
//!
//! Where ptxas makes a longer sequence of an instruction than it need, the wrapper of that name uses a shorter one.

use crate::number::{Number, cast};
use crate::ptx;

/// An integer of 16, 32 or 64 bits.
pub trait Integer: Number {
    /// The unsigned integer of the same width.
    type Unsigned: Number;
}

/// An integer of 16 or 32 bits.
pub trait Narrow: Integer {
    /// The integer of twice the width.
    type Wide: Number;
}

/// An integer of 32 bits.
pub trait Int32: Integer {}

/// A `u32` or an `i32` that holds narrower numbers of its own sign, and can be multiplied by a `B` that does too.
pub trait Dot<B>: Number {
    /// The type of the sum: `u32` if both are unsigned, and else `i32`.
    type Sum: Number;
}

macro_rules! relate {
    ($trait:ident::$associated:ident for $($type:ty $([$other:ty])? => $value:ty),*) => {$(
        impl $trait$(<$other>)? for $type {
            type $associated = $value;
        }
    )*};
}

relate!(Integer::Unsigned for u16 => u16, i16 => u16, u32 => u32, i32 => u32, u64 => u64, i64 => u64);
relate!(Narrow::Wide for u16 => u32, i16 => i32, u32 => u64, i32 => i64);
relate!(Dot::Sum for u32[u32] => u32, u32[i32] => i32, i32[u32] => i32, i32[i32] => i32);
impl Int32 for u32 {}
impl Int32 for i32 {}

/// Runs an instruction with each operand cast to the type after it, and casts the result to what is wanted.
macro_rules! run {
    ($($mnemonic:ident).+ ($($operand:ident: $type:ty),+) -> $result:ty) => {{
        let result: $result;
        ptx! { $($mnemonic).+ result, $(cast::<_, $type>($operand)),+; }
        cast(result)
    }};
}

/// The same, where the mnemonic ends in the type of `T`, which the operands and the result all have.
macro_rules! uniform {
    ($($mnemonic:ident).+ ($($operand:ident),+)) => {
        match (T::SIGNED, T::BITS) {
            (false, 16) => run!($($mnemonic).+.u16($($operand: u16),+) -> u16),
            (true, 16) => run!($($mnemonic).+.s16($($operand: i16),+) -> i16),
            (false, 32) => run!($($mnemonic).+.u32($($operand: u32),+) -> u32),
            (true, 32) => run!($($mnemonic).+.s32($($operand: i32),+) -> i32),
            (false, _) => run!($($mnemonic).+.u64($($operand: u64),+) -> u64),
            (true, _) => run!($($mnemonic).+.s64($($operand: i64),+) -> i64),
        }
    };
}

/// `a * b + c` as its two halves, which ptxas makes one `IMAD.WIDE`. To `mad.wide` it gives two additions as well.
macro_rules! mad_by_halves {
    ($type:ident, $a:expr, $b:expr, $c:expr) => {{
        let mut sum: u64 = cast($c);
        let (a, b) = ($a, $b);
        ptx! {
            .reg .b32 low, high;
            mov.b64 {low, high}, sum;
            mad.lo.cc.$type low, a, b, low;
            madc.hi.$type high, a, b, high;
            mov.b64 sum, {low, high};
        }
        cast(sum)
    }};
}

macro_rules! dot {
    ($($mnemonic:ident).+ ($a:ident, $b:ident, $c:ident)) => {
        match (A::SIGNED, B::SIGNED) {
            (false, false) => run!($($mnemonic).+.u32.u32($a: u32, $b: u32, $c: u32) -> u32),
            (false, true) => run!($($mnemonic).+.u32.s32($a: u32, $b: i32, $c: i32) -> i32),
            (true, false) => run!($($mnemonic).+.s32.u32($a: i32, $b: u32, $c: i32) -> i32),
            (true, true) => run!($($mnemonic).+.s32.s32($a: i32, $b: i32, $c: i32) -> i32),
        }
    };
}

/// `|a - b| + addend`, wrapping: `sad`.
///
/// ```
/// assert_eq!(ptx_runtime::int::sad(i16::MIN, 2, 10), 32780_u16);
/// ```
#[inline(always)]
pub fn sad<T: Integer>(a: T, b: T, addend: T::Unsigned) -> T::Unsigned {
    uniform!(sad(a, b, addend))
}

/// The high half of the whole product: `mul.hi`.
///
/// ```
/// assert_eq!(ptx_runtime::int::mul_hi(1_u64 << 63, 6), 3);
/// ```
#[inline(always)]
pub fn mul_hi<T: Integer>(a: T, b: T) -> T {
    uniform!(mul.hi(a, b))
}

/// The whole product: `mul.wide`.
///
/// ```
/// assert_eq!(ptx_runtime::int::mul_wide(i32::MIN, 4), -1_i64 << 33);
/// ```
#[inline(always)]
pub fn mul_wide<T: Narrow>(a: T, b: T) -> T::Wide {
    match (T::SIGNED, T::BITS) {
        (false, 16) => run!(mul.wide.u16(a: u16, b: u16) -> u32),
        (true, 16) => run!(mul.wide.s16(a: i16, b: i16) -> i32),
        (false, _) => run!(mul.wide.u32(a: u32, b: u32) -> u64),
        (true, _) => run!(mul.wide.s32(a: i32, b: i32) -> i64),
    }
}

/// The whole product plus `c`, wrapping: `mad.wide` for 16 bits, and `mad.lo.cc` with `madc.hi` for 32.
///
/// ```
/// assert_eq!(ptx_runtime::int::mad_wide(1_u32 << 31, 4, 1), (1 << 33) + 1);
/// ```
#[inline(always)]
pub fn mad_wide<T: Narrow>(a: T, b: T, c: T::Wide) -> T::Wide {
    match (T::SIGNED, T::BITS) {
        (false, 16) => run!(mad.wide.u16(a: u16, b: u16, c: u32) -> u32),
        (true, 16) => run!(mad.wide.s16(a: i16, b: i16, c: i32) -> i32),
        (false, _) => mad_by_halves!(u32, cast::<T, u32>(a), cast::<T, u32>(b), c),
        (true, _) => mad_by_halves!(s32, cast::<T, i32>(a), cast::<T, i32>(b), c),
    }
}

/// The low 32 bits of the product of the low 24 bits of each, which are sign-extended for `i32`, as `mul24.lo` gives.
///
/// ```
/// assert_eq!(ptx_runtime::int::mul24(0x7700_0003_u32, 5), 15);
/// ```
#[inline(always)]
pub fn mul24<T: Int32>(a: T, b: T) -> T {
    let low_bits = |x: T| if T::SIGNED { cast::<T, i32>(x) << 8 >> 8 } else { cast::<T, i32>(x) & 0xff_ffff };
    cast(low_bits(a).wrapping_mul(low_bits(b)))
}

/// `c` plus the dot product of the four bytes of `a` and of `b`, wrapping: `dp4a`.
///
/// ```
/// # use ptx_runtime::int::dp4a;
/// assert_eq!(dp4a(0x0102_0304_u32, 0x0101_01ff_i32, 100), 100 + 1 + 2 + 3 - 4);
/// ```
#[inline(always)]
pub fn dp4a<A: Dot<B>, B: Int32>(a: A, b: B, c: A::Sum) -> A::Sum {
    dot!(dp4a(a, b, c))
}

/// `c` plus the dot product of the two halves of `a` and the two low bytes of `b`, wrapping: `dp2a.lo`.
///
/// ```
/// assert_eq!(ptx_runtime::int::dp2a(0x0100_0002_u32, 0x0605_0403_u32, 1), 1 + 256 * 4 + 2 * 3);
/// ```
#[inline(always)]
pub fn dp2a<A: Dot<B>, B: Int32>(a: A, b: B, c: A::Sum) -> A::Sum {
    dot!(dp2a.lo(a, b, c))
}

/// The same as [`dp2a`], with the two high bytes of `b`: `dp2a.hi`.
///
/// ```
/// assert_eq!(ptx_runtime::int::dp2a_hi(0x0100_0002_u32, 0x0605_0403_u32, 1), 1 + 256 * 6 + 2 * 5);
/// ```
#[inline(always)]
pub fn dp2a_hi<A: Dot<B>, B: Int32>(a: A, b: B, c: A::Sum) -> A::Sum {
    dot!(dp2a.hi(a, b, c))
}

/// `(value << shift.min(32)) + other`, wrapping, as `vshl.clamp.add` gives.
///
/// ```
/// assert_eq!(ptx_runtime::int::vshl_add(3, 4, 1), 49);
/// ```
#[inline(always)]
pub fn vshl_add(value: u32, shift: u32, other: u32) -> u32 {
    value.unbounded_shl(shift).wrapping_add(other)
}

/// The smaller of `value << shift.min(32)`, which keeps its high bits, and `other`, as `vshl.clamp.min` gives.
///
/// ```
/// assert_eq!(ptx_runtime::int::vshl_min(3, 4, 40), 40);
/// ```
#[inline(always)]
pub fn vshl_min(value: u32, shift: u32, other: u32) -> u32 {
    (u64::from(value) << shift.min(32)).min(other.into()) as u32
}

/// The low 32 bits of the larger of `value << shift.min(32)`, which keeps its high bits, and `other`, as `vshl.clamp.max` gives.
///
/// ```
/// assert_eq!(ptx_runtime::int::vshl_max(3, 4, 40), 48);
/// ```
#[inline(always)]
pub fn vshl_max(value: u32, shift: u32, other: u32) -> u32 {
    (u64::from(value) << shift.min(32)).max(other.into()) as u32
}

/// `(value >> shift.min(32)) + other`, wrapping, as `vshr.clamp.add` gives.
///
/// ```
/// assert_eq!(ptx_runtime::int::vshr_add(48, 4, 1), 4);
/// ```
#[inline(always)]
pub fn vshr_add(value: u32, shift: u32, other: u32) -> u32 {
    value.unbounded_shr(shift).wrapping_add(other)
}

/// The smaller of `value >> shift.min(32)` and `other`, as `vshr.clamp.min` gives.
///
/// ```
/// assert_eq!(ptx_runtime::int::vshr_min(48, 4, 2), 2);
/// ```
#[inline(always)]
pub fn vshr_min(value: u32, shift: u32, other: u32) -> u32 {
    value.unbounded_shr(shift).min(other)
}

/// The larger of `value >> shift.min(32)` and `other`, as `vshr.clamp.max` gives.
///
/// ```
/// assert_eq!(ptx_runtime::int::vshr_max(48, 4, 2), 3);
/// ```
#[inline(always)]
pub fn vshr_max(value: u32, shift: u32, other: u32) -> u32 {
    value.unbounded_shr(shift).max(other)
}
