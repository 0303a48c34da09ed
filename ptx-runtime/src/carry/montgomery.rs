//! Montgomery's product, for any odd modulus of any number of limbs.
//!
//! For each limb of `b`, the method adds `a` times that limb to a sum, and then the multiple of the modulus that makes
//! the sum's lowest limb zero. The 64-bit products of neighbouring limbs overlap, so they can't share a carry chain.
//! Those of every second limb lie end to end, so the sum is kept in two parts, and each product is one `IMAD.WIDE`:
//!
//! ```text
//! limb        i     i + 1   i + 2   i + 3   i + 4
//! aligned [  a[0] * b[i]  |  a[2] * b[i]  ]
//! shifted         [  a[1] * b[i]  |  a[3] * b[i]  ]
//! ```
//!
//! The parts change roles from one row to the next.

use super::{add, add_carry, for_each_row, mad_pair, sub};

/// An odd modulus of `N` limbs, with what [`montgomery_mul`] needs to know about it.
///
/// Make it a `const` where you can, so that its limbs become part of the instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Modulus<const N: usize> {
    limbs: [u32; N],
    /// −1 / `limbs`, modulo 2³².
    negative_inverse: u32,
}

impl<const N: usize> Modulus<N> {
    /// The modulus with these limbs, the lowest first.
    ///
    /// # Panics
    ///
    /// If it is even. In a `const`, that is an error at compile time:
    ///
    /// ```compile_fail,E0080
    /// # use ptx_runtime::carry::Modulus;
    /// const EVEN: Modulus<2> = Modulus::new([6, 1]);
    /// ```
    #[inline]
    pub const fn new(limbs: [u32; N]) -> Self {
        const { assert!(N > 0, "a modulus needs at least one limb") };
        assert!(limbs[0] % 2 == 1, "Montgomery's method needs an odd modulus");
        // An odd number is its own inverse modulo 8, and each step of Newton's method doubles the bits that are right.
        let (mut inverse, mut right_bits) = (limbs[0], 3);
        while right_bits < u32::BITS {
            inverse = inverse.wrapping_mul(2_u32.wrapping_sub(limbs[0].wrapping_mul(inverse)));
            right_bits *= 2;
        }
        Self { limbs, negative_inverse: inverse.wrapping_neg() }
    }

    /// Its limbs, the lowest first.
    #[inline]
    pub const fn limbs(&self) -> [u32; N] {
        self.limbs
    }

    /// Whether twice the modulus fits in `N` limbs.
    #[inline(always)]
    const fn has_spare_bit(&self) -> bool {
        self.limbs[N - 1] >> 31 == 0
    }
}

/// `a * b / R` modulo `modulus`, where `R` is 2 to the power of `32 * N`: `madc.lo.cc` and `madc.hi.cc`.
///
/// `a` must be less than the modulus, and then so is the result. `b` may be any number. A number `x` is kept as `x * R`,
/// which is its product with `R * R`, and a product with 1 brings it back:
///
/// ```
/// use ptx_runtime::carry::{Modulus, montgomery_mul};
///
/// // 2⁶⁴ − 59, so that R is 59.
/// const P: Modulus<2> = Modulus::new([0xffff_ffc5, 0xffff_ffff]);
/// const R_SQUARED: [u32; 2] = [59 * 59, 0];
///
/// let [x, y] = [[0, 1], [0, 3]].map(|number| montgomery_mul(R_SQUARED, number, &P));
/// let product = montgomery_mul(x, y, &P);
/// assert_eq!(montgomery_mul(product, [1, 0], &P), [3 * 59, 0]);
/// ```
///
/// A modulus whose top bit is set takes a few more instructions for each limb. If the modulus is not a constant, the
/// kernel has the code for both kinds.
#[inline(always)]
pub fn montgomery_mul<const N: usize>(a: [u32; N], b: [u32; N], modulus: &Modulus<N>) -> [u32; N] {
    if modulus.has_spare_bit() { product::<N, true>(a, b, modulus) } else { product::<N, false>(a, b, modulus) }
}

#[inline(always)]
fn product<const N: usize, const HAS_SPARE_BIT: bool>(a: [u32; N], b: [u32; N], modulus: &Modulus<N>) -> [u32; N] {
    // Each part has `2 * N + 1` limbs in use. Only those from the current row up take registers.
    let mut parts = [[[0; N]; 3]; 2];
    for_each_row::<N>(
        #[inline(always)]
        |row| {
            let [even, odd] = parts.each_mut().map(|part| &mut part.as_flattened_mut()[row..]);
            let (aligned, shifted) = if row % 2 == 0 { (even, odd) } else { (odd, even) };
            let mut carry = false;
            if row > 0 {
                (aligned[0], carry) = add(aligned[0], shifted[0]);
            }
            add_multiple::<N, HAS_SPARE_BIT>([aligned, shifted], a, b[row], carry);
            let factor = aligned[0].wrapping_mul(modulus.negative_inverse);
            add_multiple::<N, HAS_SPARE_BIT>([aligned, shifted], modulus.limbs, factor, false);
        },
    );
    // The sum is less than twice the modulus, so one subtraction reduces it.
    let [[_, even, even_top], [_, odd, odd_top]] = parts;
    let (sum, carry) = add(even, odd);
    let (difference, borrow) = sub(sum, modulus.limbs);
    let overflowed = !HAS_SPARE_BIT && add_carry(even_top[0], odd_top[0], carry).0 != 0;
    if borrow && !overflowed { sum } else { difference }
}

/// Adds `number * factor` to the aligned and the shifted part, and `carry` to limb 1.
#[inline(always)]
fn add_multiple<const N: usize, const HAS_SPARE_BIT: bool>(
    parts: [&mut [u32]; 2],
    number: [u32; N],
    factor: u32,
    carry: bool,
) {
    let mut carries = [false, carry];
    for first in [1, 0] {
        let (part, carry) = (&mut *parts[first], &mut carries[first]);
        for pair in 0..(N - first).div_ceil(2) {
            let at = first + 2 * pair;
            ([part[at], part[at + 1]], *carry) = mad_pair(number[at], factor, [part[at], part[at + 1]], *carry);
        }
    }
    // One chain ends below limb `N`, and the other with it.
    let (short, long) = (N % 2, 1 - N % 2);
    let mut absorb = |part: usize, at: usize, carry| parts[part][at] = add_carry(parts[part][at], 0, carry).0;
    if HAS_SPARE_BIT {
        // The whole sum ends with limb `N`. This leaves the next row's top pair zero, which needs no registers.
        absorb(long, N, carries[short]);
    } else {
        // These limbs hold only carries so far, so they can't overflow.
        absorb(short, N, carries[short]);
        absorb(long, N + 1, carries[long]);
    }
}
