//! What takes the place of the `libm` crate's `expf`. That is within one unit in the last place, and libdevice's isn't.

/// e^x is 2^n e^r, for the whole number n that leaves r smallest. Eight terms of the series then give e^r.
#[inline(always)]
pub fn exp(x: f32, fma: impl Fn(f32, f32, f32) -> f32) -> f32 {
    /// Adding this rounds a float to a whole number, and leaves that in its low bits.
    const ROUNDER: f32 = 12_582_912.0;
    /// ln 2, as a part whose multiples are exact and the rest.
    const LN_2: [f32; 2] = [0.693_145_75, 1.428_606_8e-6];

    // Beyond these the result is 0 or infinite.
    let x = x.clamp(-104.0, 89.0);
    let rounded = fma(x, core::f32::consts::LOG2_E, ROUNDER);
    let r = LN_2.iter().fold(x, |rest, part| fma(ROUNDER - rounded, *part, rest));
    let terms = [1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];
    let series = terms.iter().fold(1.0 / 5040.0, |sum, term| fma(sum, r, *term));
    // 2^n itself may be no normal float, but its halves are.
    let n = rounded.to_bits().wrapping_sub(ROUNDER.to_bits()) as i32;
    let power = |n: i32| f32::from_bits((n.wrapping_add(127) as u32) << 23);
    series * power(n >> 1) * power(n.wrapping_sub(n >> 1))
}
