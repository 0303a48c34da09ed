//! Arithmetic that is as good as exact.
//!
//! An inexact result is rounded to odd, in more than twice the precision of `.f64`. Rounding that to any of the GPU's
//! formats, in any mode, gives what rounding the exact result would.

use rustc_apfloat::ieee::{Double, Quad};
use rustc_apfloat::{Float, FloatConvert, Round, Status, StatusAnd};

/// Holds every value of every format, and every 64-bit integer.
pub(super) type Real = Quad;

pub(super) fn from_f64(value: f64) -> Real {
    Double::from_bits(value.to_bits().into()).convert(&mut false).value
}

pub(super) fn to_f64(value: Real) -> f64 {
    let double: Double = value.convert(&mut false).value;
    f64::from_bits(double.to_bits() as u64)
}

/// The result of `operation`, fit to be rounded by `round`.
pub(super) fn exact(round: Round, operation: impl Fn(Round) -> StatusAnd<Real>) -> Real {
    match operation(Round::TowardZero) {
        StatusAnd { status, value } if status.contains(Status::INEXACT) => Real::from_bits(value.to_bits() | 1),
        // The sign of `a - a` depends on the mode.
        StatusAnd { value, .. } if value.is_zero() => operation(round).value,
        StatusAnd { value, .. } => value,
    }
}

/// The square root of a value that `.f64` holds.
pub(super) fn sqrt(value: Real) -> Real {
    if !value.is_finite_non_zero() || value.is_negative() {
        return from_f64(to_f64(value).sqrt());
    }
    // Scaled by a power of four to an integer of over 120 bits, whose root has more bits than any rounding needs.
    let scale = 61 - (value.ilogb() >> 1);
    let square = value.scalbn(2 * scale).to_u128(128).value;
    let root = square.isqrt();
    Real::from_u128(root | u128::from(root * root != square)).value.scalbn(-scale)
}
