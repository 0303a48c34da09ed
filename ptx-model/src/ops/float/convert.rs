//! `cvt` and `cvt.pack`.

use rustc_apfloat::Float;

use super::format::{Encoding, Format, Modifiers, Rounding};
use super::real::Real;
use crate::ops::bits::{Inputs, Int, Outputs, Pure};

/// A conversion. Where `ftz` is a field, it acts on the source; among the modifiers, on the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Convert {
    Integers {
        to: Int,
        from: Int,
        saturates: bool,
    },
    ToInteger {
        to: Int,
        from: Encoding,
        rounding: Rounding,
        ftz: bool,
    },
    FromInteger {
        to: Encoding,
        from: Int,
        modifiers: Modifiers,
    },
    /// Between floats, and to a `whole` number or not. A pair is made of a pair, or of two sources.
    Floats {
        to: Format,
        from: Format,
        ftz: bool,
        whole: bool,
        modifiers: Modifiers,
    },
    /// To `.f32` by a shift of this many bits, so that even a NaN keeps its bits.
    Shift(u32),
    /// `cvt.rna.tf32.f32`.
    Tf32Away {
        satfinite: bool,
    },
    /// `cvt.pack`, to elements of this type.
    Pack(Int),
}

impl Pure for Convert {
    #[inline(always)]
    fn apply(&self, [a, b, c, ..]: Inputs) -> Outputs {
        let result = match *self {
            Self::Integers { to, from, saturates: false } => to.extend(from.extend(a)),
            Self::Integers { to, from, saturates: true } => to.saturate(from.number(a)) as u64,
            Self::ToInteger { to, from, rounding, ftz } => match Format::single(from).to_f64(a, 0, ftz) {
                value if value.is_nan() && (to.bits == 64 || from.bits() == 64) => to.extend(1 << (to.bits - 1)),
                value if to.signed => to.saturate(to_whole(value, rounding) as i64 as i128) as u64,
                value => to.saturate(to_whole(value, rounding) as u64 as i128) as u64,
            },
            Self::FromInteger { to, from, modifiers } => match from.number(a) {
                number if number.unsigned_abs() < 1 << f64::MANTISSA_DIGITS => {
                    to.round_f64(number as i64 as f64, modifiers)
                }
                number => to.round(Real::from_i128(number).value, modifiers),
            },
            Self::Floats { to, from, ftz, whole, modifiers } => to.pack(
                #[inline(always)]
                |index| {
                    let (register, element) = match index {
                        _ if to.elements == from.elements => (a, index),
                        0 => (b, 0),
                        _ => (a, 0),
                    };
                    let value = from.to_f64(register, element, ftz);
                    if whole {
                        // The whole number is exact in the result's format, so the mode has done its work.
                        let exact = Modifiers { rounding: Rounding::Nearest, ..modifiers };
                        to.encoding.round_f64(to_whole(value, modifiers.rounding), exact)
                    } else {
                        to.encoding.round_f64(value, modifiers)
                    }
                },
            ),
            Self::Shift(bits) => a << bits & 0xffff_ffff,
            Self::Tf32Away { satfinite } => to_tf32_away(a as u32, satfinite).into(),
            Self::Pack(ty) => {
                let narrow = |value| ty.cut(ty.saturate(Int::signed(32).number(value)) as u64);
                ((c << ty.bits | narrow(a)) << ty.bits | narrow(b)) & 0xffff_ffff
            }
        };
        [result, 0, 0, 0]
    }
}

#[inline(always)]
fn to_whole(value: f64, rounding: Rounding) -> f64 {
    match rounding {
        Rounding::Nearest => value.round_ties_even(),
        Rounding::TowardZero => value.trunc(),
        Rounding::Down => value.floor(),
        Rounding::Up => value.ceil(),
    }
}

/// ptxas does this with integer instructions, which take a NaN for an infinity, and so may turn it into one.
fn to_tf32_away(a: u32, satfinite: bool) -> u32 {
    const UNIT: u32 = 1 << 13;
    let is_finite = |bits| f32::from_bits(bits).is_finite();
    let rounded = (if is_finite(a) { a + UNIT / 2 } else { a }) & !(UNIT - 1);
    if satfinite && !is_finite(rounded) { rounded - UNIT } else { rounded }
}
