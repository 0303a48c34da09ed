//! Arithmetic on numbers of any width: `u32`, `u64`, `u128`, and `[u32; N]` with its lowest limb first.
//!
//! A carry is a `bool` here, since the hardware's flag doesn't outlive a `ptx!` block. ptxas puts it back in the flag,
//! so a Rust loop costs no more than one block of `addc`:
//!
//! ```
//! use ptx_runtime::carry::add_carry;
//!
//! fn add<const N: usize>(mut a: [u32; N], b: [u32; N]) -> ([u32; N], bool) {
//!     let mut carry = false;
//!     for i in 0..N {
//!         (a[i], carry) = add_carry(a[i], b[i], carry);
//!     }
//!     (a, carry)
//! }
//!
//! assert_eq!(add([u32::MAX; 8], [1, 0, 0, 0, 0, 0, 0, 0]), ([0; 8], true));
//! ```
//!
//! [`montgomery_mul`] multiplies in a prime field, or modulo any other odd number.

mod montgomery;

pub use montgomery::{Modulus, montgomery_mul};

use crate::int::mad_wide;
use crate::number::implement;
use crate::ptx;
use crate::unroll;

/// An unsigned number of one or more limbs.
pub trait Limbs: sealed::Limbs {}

implement!(Limbs for u32, u64, u128);
impl<const N: usize> Limbs for [u32; N] {}

mod sealed {
    pub trait Limbs: Copy {
        const ZERO: Self;
        fn add_with(a: Self, b: Self, carry: bool) -> (Self, bool);
        fn sub_with(a: Self, b: Self, borrow: bool) -> (Self, bool);
        fn mad_with(a: Self, b: Self, c: Self, carry: Self) -> (Self, Self);

        #[inline(always)]
        fn product(a: Self, b: Self) -> (Self, Self) {
            Self::mad_with(a, b, Self::ZERO, Self::ZERO)
        }
    }
}

/// `a + b + carry`, and whether that overflowed: `addc.cc`.
///
/// ```
/// assert_eq!(ptx_runtime::carry::add_carry(u64::MAX, 2, true), (2, true));
/// ```
#[inline(always)]
pub fn add_carry<T: Limbs>(a: T, b: T, carry: bool) -> (T, bool) {
    T::add_with(a, b, carry)
}

/// `a - b - borrow`, and whether that went below zero: `addc.cc` of `!b`, which is what `subc.cc` assembles to.
///
/// ```
/// assert_eq!(ptx_runtime::carry::sub_borrow(5_u32, 5, true), (u32::MAX, true));
/// ```
#[inline(always)]
pub fn sub_borrow<T: Limbs>(a: T, b: T, borrow: bool) -> (T, bool) {
    T::sub_with(a, b, borrow)
}

/// The low and high halves of `a * b + c + carry`, which can't overflow: `mad.lo.cc` and `madc.hi`.
///
/// The high half is the `carry` of the next limb in a long multiplication.
///
/// ```
/// const MAX: u32 = u32::MAX;
/// assert_eq!(ptx_runtime::carry::mad_wide_carry(MAX, MAX, MAX, MAX), (MAX, MAX));
/// ```
#[inline(always)]
pub fn mad_wide_carry<T: Limbs>(a: T, b: T, c: T, carry: T) -> (T, T) {
    T::mad_with(a, b, c, carry)
}

/// `a + b`, and whether that overflowed: [`add_carry`] with no carry.
///
/// ```
/// assert_eq!(ptx_runtime::carry::add(u128::MAX, 2), (1, true));
/// ```
#[inline(always)]
pub fn add<T: Limbs>(a: T, b: T) -> (T, bool) {
    add_carry(a, b, false)
}

/// `a - b`, and whether that went below zero: [`sub_borrow`] with no borrow.
///
/// ```
/// assert_eq!(ptx_runtime::carry::sub([0, 1], [1, 0]), ([u32::MAX, 0], false));
/// ```
#[inline(always)]
pub fn sub<T: Limbs>(a: T, b: T) -> (T, bool) {
    sub_borrow(a, b, false)
}

/// The low and high halves of `a * b`: [`mad_wide_carry`] with nothing to add. An unused high half is not computed.
///
/// ```
/// assert_eq!(ptx_runtime::carry::mul(u128::MAX, 3), (u128::MAX - 2, 2));
/// ```
#[inline(always)]
pub fn mul<T: Limbs>(a: T, b: T) -> (T, T) {
    T::product(a, b)
}

macro_rules! words {
    ($($type:ident { $($products:item)* })*) => {$(
        impl sealed::Limbs for $type {
            const ZERO: Self = 0;

            #[inline(always)]
            fn add_with(a: Self, b: Self, carry: bool) -> (Self, bool) {
                let sum;
                let mut carry = u32::from(carry);
                ptx! {
                    add.cc.u32 carry, carry, 0xffffffff;
                    addc.cc.$type sum, a, b;
                    addc.u32 carry, 0, 0;
                }
                (sum, carry != 0)
            }

            #[inline(always)]
            fn sub_with(a: Self, b: Self, borrow: bool) -> (Self, bool) {
                // This is how the hardware subtracts: a borrow is an inverted carry. ptxas folds these into one chain,
                // as it doesn't with `subc`.
                let (difference, carry) = add_carry(a, !b, !borrow);
                (difference, !carry)
            }

            $(#[inline(always)] $products)*
        }
    )*};
}

words! {
    u32 {
        fn mad_with(a: Self, b: Self, c: Self, carry: Self) -> (Self, Self) {
            let sum = mad_wide(a, b, u64::from(c) + u64::from(carry));
            (sum as u32, (sum >> 32) as u32)
        }
    }
    u64 {
        fn mad_with(a: Self, b: Self, c: Self, carry: Self) -> (Self, Self) {
            let [a, b, c, carry] = [a, b, c, carry].map(|word| [word as u32, (word >> 32) as u32]);
            let (low, high) = mad_wide_carry(a, b, c, carry);
            [low, high].map(|[low, high]| u64::from(high) << 32 | u64::from(low)).into()
        }

        // ptxas has a shorter sequence for this than for a sum with zeros.
        fn product(a: Self, b: Self) -> (Self, Self) {
            let product = u128::from(a) * u128::from(b);
            (product as u64, (product >> 64) as u64)
        }
    }
}

impl<const N: usize> sealed::Limbs for [u32; N] {
    const ZERO: Self = [0; N];

    #[inline(always)]
    fn add_with(mut a: Self, b: Self, mut carry: bool) -> (Self, bool) {
        for i in 0..N {
            (a[i], carry) = add_carry(a[i], b[i], carry);
        }
        (a, carry)
    }

    #[inline(always)]
    fn sub_with(mut a: Self, b: Self, mut borrow: bool) -> (Self, bool) {
        for i in 0..N {
            (a[i], borrow) = sub_borrow(a[i], b[i], borrow);
        }
        (a, borrow)
    }

    /// Products that start at even limbs are summed apart from those at odd ones. Each then adds to a whole pair of
    /// limbs, which is one `IMAD.WIDE`.
    #[inline(always)]
    fn mad_with(a: Self, b: Self, c: Self, carry: Self) -> (Self, Self) {
        let mut sums = [[c, [0; N]], [carry, [0; N]]];
        for_each_row::<N>(
            #[inline(always)]
            |row| {
                for first in 0..2 {
                    let (sum, mut carry) = (sums[(row + first) % 2].as_flattened_mut(), false);
                    for pair in 0..(N - first).div_ceil(2) {
                        let column = first + 2 * pair;
                        let at = row + column;
                        ([sum[at], sum[at + 1]], carry) = mad_pair(a[column], b[row], [sum[at], sum[at + 1]], carry);
                    }
                    // Neither sum outgrows limb `row + N` in this row, so only a chain that ends below it can carry.
                    if (N - first).is_multiple_of(2) {
                        sum[row + N] = add_carry(sum[row + N], 0, carry).0;
                    }
                }
            },
        );
        let [[even_low, even_high], [odd_low, odd_high]] = sums;
        let (low, carry) = add(even_low, odd_low);
        (low, add_carry(even_high, odd_high, carry).0)
    }
}

/// LLVM would leave this a loop, and so put the sums in local memory. Beyond 32 limbs they no longer fit in registers.
#[inline(always)]
fn for_each_row<const N: usize>(mut body: impl FnMut(usize)) {
    const UNROLLED: usize = 32;
    if N > UNROLLED {
        return (0..N).for_each(body);
    }
    unroll::<UNROLLED>(
        #[inline(always)]
        |row| {
            if row < N {
                body(row)
            }
        },
    );
}

#[inline(always)]
fn mad_pair(a: u32, b: u32, mut sum: [u32; 2], carry: bool) -> ([u32; 2], bool) {
    let mut carry = u32::from(carry);
    ptx! {
        add.cc.u32 carry, carry, 0xffffffff;
        madc.lo.cc.u32 sum[0], a, b, sum[0];
        madc.hi.cc.u32 sum[1], a, b, sum[1];
        addc.u32 carry, 0, 0;
    }
    (sum, carry != 0)
}

impl sealed::Limbs for u128 {
    const ZERO: Self = 0;

    #[inline(always)]
    fn add_with(a: Self, b: Self, carry: bool) -> (Self, bool) {
        let (sum, carry) = add_carry(split(a), split(b), carry);
        (join(sum), carry)
    }

    #[inline(always)]
    fn sub_with(a: Self, b: Self, borrow: bool) -> (Self, bool) {
        let (difference, borrow) = sub_borrow(split(a), split(b), borrow);
        (join(difference), borrow)
    }

    #[inline(always)]
    fn mad_with(a: Self, b: Self, c: Self, carry: Self) -> (Self, Self) {
        let (low, high) = mad_wide_carry(split(a), split(b), split(c), split(carry));
        (join(low), join(high))
    }
}

#[inline(always)]
fn split(value: u128) -> [u32; 4] {
    [value as u32, (value >> 32) as u32, (value >> 64) as u32, (value >> 96) as u32]
}

#[inline(always)]
fn join([a, b, c, d]: [u32; 4]) -> u128 {
    u128::from(a) | u128::from(b) << 32 | u128::from(c) << 64 | u128::from(d) << 96
}
