//! The functions that CUDA adds, off the GPU. Those for `f32` are these, rounded.

use core::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, PI, SQRT_2};

pub(super) use libm::{erf, erfc, exp10, ldexp, lgamma, remainder, tgamma};

pub(super) fn rsqrt(x: f64) -> f64 {
    x.sqrt().recip()
}

pub(super) fn rcbrt(x: f64) -> f64 {
    x.cbrt().recip()
}

pub(super) fn rhypot(x: f64, y: f64) -> f64 {
    // The length itself may be too large for a float.
    let scale = if x.hypot(y).is_finite() { 1.0 } else { 0.5 };
    scale / (x * scale).hypot(y * scale)
}

pub(super) fn sinpi(x: f64) -> f64 {
    // Both steps to the first quadrant are exact.
    let turns = remainder(x, 2.0);
    let near = turns.abs().min(1.0 - turns.abs());
    if near == 0.0 { near.copysign(x) } else { (PI * near).sin().copysign(turns) }
}

pub(super) fn cospi(x: f64) -> f64 {
    let turns = remainder(x, 2.0).abs();
    if turns < 0.25 { (PI * turns).cos() } else { (PI * (0.5 - turns)).sin() }
}

pub(super) fn erfcx(x: f64) -> f64 {
    if x > 20.0 {
        // `erfc` soon underflows, and here the asymptotic series is accurate.
        let series = (1..12).rev().fold(1.0, |sum, term| 1.0 - sum * f64::from(2 * term - 1) / (2.0 * x * x));
        return series * (FRAC_2_SQRT_PI / 2.0) / x;
    }
    // The square's rounding error would be multiplied by the square.
    let (square, whole) = (x * x, (x * x).exp() * erfc(x));
    if whole.is_finite() { whole.mul_add(x.mul_add(x, -square), whole) } else { whole }
}

pub(super) fn normcdf(x: f64) -> f64 {
    /// What rounding takes from 1/√2.
    const LOST: f64 = -4.833_646_656_726_457e-17;
    let z = -x * FRAC_1_SQRT_2;
    // In the tail, `erfc` would magnify the rounding error of `z`.
    let error = if z.is_finite() { (-x).mul_add(FRAC_1_SQRT_2, -z) - x * LOST } else { 0.0 };
    (erfc(z) - error * FRAC_2_SQRT_PI * (-z * z).exp()) / 2.0
}

pub(super) fn erfinv(y: f64) -> f64 {
    if y.abs() > 0.5 { erfcinv(1.0 - y.abs()).copysign(y) } else { solve(|x| erf(x) >= y.abs()).copysign(y) + y * 0.0 }
}

pub(super) fn erfcinv(y: f64) -> f64 {
    match y {
        0.0 => f64::INFINITY,
        // Here `erfc` is subnormal, and has too few bits to search by.
        0.0..f64::MIN_POSITIVE => solve(|x| x.mul_add(-x, erfcx(x).ln()) <= y.ln()),
        f64::MIN_POSITIVE..0.5 => solve(|x| erfc(x) <= y),
        0.5..=1.5 => erfinv(1.0 - y),
        1.5..=2.0 => -erfcinv(2.0 - y),
        _ => f64::NAN,
    }
}

pub(super) fn normcdfinv(chance: f64) -> f64 {
    0.0 - SQRT_2 * erfcinv(2.0 * chance)
}

/// The least float from 0 to 30 that `is_enough`, by halving the range of their bits.
fn solve(is_enough: impl Fn(f64) -> bool) -> f64 {
    let (mut low, mut high) = (0, 30_f64.to_bits());
    while low < high {
        let middle = low.midpoint(high);
        (low, high) = if is_enough(f64::from_bits(middle)) { (low, middle) } else { (middle + 1, high) };
    }
    f64::from_bits(low)
}
