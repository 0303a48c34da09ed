//! The fused sum of Hopper's tensor cores, which the manual leaves open. These rules give the hardware's bits:
//!
//! 1. Products are exact, and a product's exponent is the sum of its factors', with no normalising.
//! 2. Each product, and C, is cut toward zero, some bits below the largest exponent among them. Then they are added.
//! 3. An `.f32` result is cut toward zero, and an `.f16` one is rounded to nearest. Any zero is +0.

use crate::ops::float::{Encoding, Format, Modifiers};

/// The exponent of a zero, which is so low that no product with it counts.
const ZERO: i32 = -(1 << 12);
/// The exponent of an infinity or a NaN, which is so high that any product with it shows.
const NOT_FINITE: i32 = 1 << 16;
/// The least exponent that terms are aligned to.
const LEAST_TOP: i32 = -133;
/// The bits after the point in a term.
const TERM_FRACTION: i32 = 25;
/// Those in a factor of A. It has five to spare, so that a product with one of B is a term.
pub(super) const LEFT_FRACTION: i32 = 15;
/// Those in a factor of B.
pub(super) const RIGHT_FRACTION: i32 = TERM_FRACTION - LEFT_FRACTION;

/// Eight floats in fixed point, each with an exponent. They are stored by field, so that loops over them vectorise.
#[derive(Clone, Copy, Default)]
pub(super) struct Eight {
    exponents: [i32; 8],
    magnitudes: [u32; 8],
    /// All ones for a negative value.
    signs: [i32; 8],
}

#[inline(always)]
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

#[inline(always)]
fn exponent_of(value: f64) -> i32 {
    (value.to_bits() >> 52 & 0x7ff) as i32 - 1023
}

impl Eight {
    /// Reads up to eight floats. A subnormal gets the least normal exponent of `counted_as`.
    #[inline(always)]
    pub fn new(bits: &[u64], encoding: Encoding, counted_as: Encoding, fraction: i32) -> Self {
        let (mut values, mut eight) = ([0.0; 8], Self::default());
        for index in 0..bits.len() {
            values[index] = Format::single(encoding).to_f64(bits[index], 0, false);
        }
        let least = exponent_of(counted_as.smallest_normal());
        for (index, &value) in values.iter().enumerate() {
            let exponent = exponent_of(value).max(least);
            eight.signs[index] = -(value.is_sign_negative() as i32);
            (eight.exponents[index], eight.magnitudes[index]) = match value {
                0.0 => (ZERO, 0),
                _ if value.is_finite() => (exponent, (value.abs() * power_of_two(fraction - exponent)) as u32),
                _ => (NOT_FINITE, value.is_nan() as u32),
            };
        }
        eight
    }

    /// A value that is infinite, NaN, zero or of some sign just when the one at `index` is.
    fn class(&self, index: usize) -> f64 {
        let magnitude = match (self.exponents[index], self.magnitudes[index]) {
            (NOT_FINITE, 0) => f64::INFINITY,
            (NOT_FINITE, _) => f64::NAN,
            (_, magnitude) => magnitude.into(),
        };
        magnitude.copysign(self.signs[index].into())
    }
}

/// One fused sum for each of eight adjacent elements of D.
pub(super) struct Sums<'a> {
    /// A row of A.
    pub left: &'a [Eight],
    /// Eight columns of B, row by row.
    pub right: &'a [Eight],
    /// For each product, the element of `left` and the row of `right`.
    pub products: &'a [[usize; 2]],
    /// The bits after the point that a term keeps.
    pub kept: i32,
    /// That of C and D.
    pub encoding: Encoding,
}

impl Sums<'_> {
    /// Turns eight elements of C into those of D.
    #[inline(always)]
    pub fn add_to(&self, accumulators: &mut [u64]) {
        let c = match self.encoding {
            Encoding::F32 => Eight::new(&accumulators[..8], Encoding::F32, Encoding::F32, TERM_FRACTION),
            _ => Eight::new(&accumulators[..8], Encoding::F16, Encoding::F16, TERM_FRACTION),
        };
        let mut tops = c.exponents;
        for &[k, row] in self.products {
            let (a, b) = (self.left[k / 8].exponents[k % 8], &self.right[row]);
            for (top, exponent) in tops.iter_mut().zip(b.exponents) {
                *top = (*top).max(a + exponent);
            }
        }
        // The exponent of a term that needs no shift.
        let levels = tops.map(|top| top.max(LEAST_TOP) + TERM_FRACTION - self.kept);
        let cut = |magnitude: u32, shift: i32, sign: i32| {
            ((magnitude >> (shift as u32).min(31)) as i32 ^ sign).wrapping_sub(sign)
        };
        let mut sums = [0_i32; 8];
        for &[k, row] in self.products {
            let (a, b, k) = (&self.left[k / 8], &self.right[row], k % 8);
            for n in 0..8 {
                let shift = levels[n] - a.exponents[k] - b.exponents[n];
                sums[n] = sums[n].wrapping_add(cut(a.magnitudes[k] * b.magnitudes[n], shift, a.signs[k] ^ b.signs[n]));
            }
        }
        for n in 0..8 {
            accumulators[n] = if tops[n] > NOT_FINITE / 2 {
                self.not_finite(c.class(n), n)
            } else {
                let total = sums[n] as f64 + cut(c.magnitudes[n], levels[n] - c.exponents[n], c.signs[n]) as f64;
                self.round(total * power_of_two(levels[n] - TERM_FRACTION))
            };
        }
    }

    #[cold]
    fn not_finite(&self, mut sum: f64, n: usize) -> u64 {
        for &[k, row] in self.products {
            sum += self.left[k / 8].class(k % 8) * self.right[row].class(n);
        }
        self.encoding.round_f64(sum, Modifiers::NONE)
    }

    #[inline(always)]
    fn round(&self, sum: f64) -> u64 {
        let cut = |fraction: i32| f64::from_bits(sum.to_bits() & u64::MAX << (52 - fraction));
        let (bits, sign) = match self.encoding {
            Encoding::F32 if sum.abs() >= f32::MIN_POSITIVE as f64 => {
                return (cut(self.kept.min(23)) as f32).to_bits() as u64;
            }
            Encoding::F32 => ((sum.abs() * power_of_two(149)) as u64, 1 << 31),
            _ => {
                // Rounded to odd first, which leaves the second rounding right.
                let odd = (cut(23).abs() as f32).to_bits() | (cut(23) != sum) as u32;
                (half::f16::from_f32(f32::from_bits(odd)).to_bits() as u64, 1 << 15)
            }
        };
        if bits != 0 && sum < 0.0 { bits | sign } else { bits }
    }
}
