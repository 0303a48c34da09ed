//! Float formats, and how an instruction's modifiers shape what it reads from them and writes to them.

use half::{bf16, f16};
use rustc_apfloat::ieee::{self, IeeeFloat};
use rustc_apfloat::{Float, FloatConvert, Round};

use super::real::{self, Real};
use crate::ops::bits::Int;

/// `.tf32` is the upper 19 bits of an `.f32`.
struct Tf32;

impl ieee::Semantics for Tf32 {
    const BITS: usize = 19;
    const EXP_BITS: usize = 8;
}

/// A rounding mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    /// `.rn`: to nearest, and ties to even.
    Nearest,
    /// `.rz`.
    TowardZero,
    /// `.rm`.
    Down,
    /// `.rp`.
    Up,
}

impl Rounding {
    pub(super) fn soft(self) -> Round {
        match self {
            Self::Nearest => Round::NearestTiesToEven,
            Self::TowardZero => Round::TowardZero,
            Self::Down => Round::TowardNegative,
            Self::Up => Round::TowardPositive,
        }
    }
}

/// The modifiers that act on a value on its way in or out. Each is named as in PTX.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Modifiers {
    pub rounding: Rounding,
    pub ftz: bool,
    pub sat: bool,
    pub relu: bool,
    pub satfinite: bool,
    /// Only instructions on `.f64` pass a NaN on. The others give the canonical one: all ones, but for the sign.
    pub keeps_payload: bool,
}

impl Modifiers {
    /// Rounding to nearest, and nothing else.
    pub const NONE: Self = Self {
        rounding: Rounding::Nearest,
        ftz: false,
        sat: false,
        relu: false,
        satfinite: false,
        keeps_payload: false,
    };
}

/// How one float is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Encoding {
    E4m3,
    E5m2,
    F16,
    Bf16,
    Tf32,
    F32,
    F64,
}

/// The soft-float library's view of an encoding.
struct Soft {
    bits: u32,
    largest: u128,
    widen: fn(u128) -> Real,
    narrow: fn(Real, Round) -> u128,
}

impl Soft {
    fn of<S: ieee::Semantics>() -> Self {
        Self {
            bits: S::BITS as u32,
            largest: IeeeFloat::<S>::largest().to_bits(),
            widen: |bits| IeeeFloat::<S>::from_bits(bits).convert(&mut false).value,
            narrow: |value, round| FloatConvert::<IeeeFloat<S>>::convert_r(value, round, &mut false).value.to_bits(),
        }
    }
}

impl Encoding {
    /// The width, with the unused bits below a `.tf32`.
    #[inline(always)]
    pub const fn bits(self) -> u32 {
        match self {
            Self::E4m3 | Self::E5m2 => 8,
            Self::F16 | Self::Bf16 => 16,
            Self::Tf32 | Self::F32 => 32,
            Self::F64 => 64,
        }
    }

    #[inline(always)]
    pub(in crate::ops) fn smallest_normal(self) -> f64 {
        match self {
            Self::E4m3 => 1.0 / 64.0,
            Self::E5m2 | Self::F16 => 1.0 / 16_384.0,
            Self::Bf16 | Self::Tf32 | Self::F32 => f32::MIN_POSITIVE as f64,
            Self::F64 => f64::MIN_POSITIVE,
        }
    }

    fn soft(self) -> Soft {
        match self {
            Self::E4m3 => Soft::of::<ieee::Float8E4M3FNS>(),
            Self::E5m2 => Soft::of::<ieee::Float8E5M2S>(),
            Self::F16 => Soft::of::<ieee::HalfS>(),
            Self::Bf16 => Soft::of::<ieee::BFloatS>(),
            Self::Tf32 => Soft::of::<Tf32>(),
            Self::F32 => Soft::of::<ieee::SingleS>(),
            Self::F64 => Soft::of::<ieee::DoubleS>(),
        }
    }

    /// The bits of `value`, rounded by the soft-float library.
    pub(super) fn round(self, mut value: Real, modifiers: Modifiers) -> u64 {
        let Modifiers { rounding, ftz, sat, relu, satfinite, keeps_payload } = modifiers;
        let (Soft { bits, largest, widen, narrow }, round) = (self.soft(), rounding.soft());
        let padding = self.bits() - bits;
        if value.is_nan() && !sat && !keeps_payload {
            return Int::unsigned(bits - 1).cut(u64::MAX) << padding;
        }
        if sat && value.is_nan() || (sat || relu) && value.is_negative() {
            value = Real::ZERO;
        }
        if sat {
            value = value.min(real::from_f64(1.0));
        }
        if satfinite {
            value = value.abs().min(widen(largest)).copy_sign(value);
        }
        // It is flushed if it is still subnormal when rounded to full precision, which doubling it makes room for.
        if ftz && widen(narrow(value.scalbn(1), round)).abs() < real::from_f64(2.0 * self.smallest_normal()) {
            value = Real::ZERO.copy_sign(value);
        }
        (narrow(value, round) as u64) << padding
    }

    /// The bits of `value`, rounded by the host where it can.
    #[inline(always)]
    pub(in crate::ops) fn round_f64(self, value: f64, modifiers: Modifiers) -> u64 {
        let Modifiers { rounding, ftz, sat, relu, satfinite, keeps_payload } = modifiers;
        let is_flushed = ftz && value != 0.0 && value.abs() < self.smallest_normal();
        if matches!(rounding, Rounding::Nearest) && !(sat || relu || satfinite || is_flushed) {
            let (single, is_canonical) = (value as f32, value.is_nan() && !keeps_payload);
            match self {
                Self::F64 => return value.to_bits(),
                Self::F32 => return if is_canonical { 0x7fff_ffff } else { single.to_bits() as u64 },
                // Rounding twice could differ from rounding once.
                _ if single as f64 != value => {}
                Self::F16 => return f16::from_f32(single).to_bits() as u64,
                Self::Bf16 => return bf16::from_f32(single).to_bits() as u64,
                _ => {}
            }
        }
        self.round(real::from_f64(value), modifiers)
    }
}

/// One float, or a pair of them, in a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    /// How each is stored.
    pub encoding: Encoding,
    /// How many there are.
    pub elements: u32,
}

impl Format {
    /// One float.
    pub const fn single(encoding: Encoding) -> Self {
        Self { encoding, elements: 1 }
    }

    /// The exact value of one element of a register. With `ftz`, a subnormal counts as zero.
    #[inline(always)]
    pub fn to_f64(self, register: u64, element: u32, ftz: bool) -> f64 {
        let bits = register >> (element * self.encoding.bits());
        let value = match self.encoding {
            Encoding::F64 => f64::from_bits(bits),
            Encoding::F32 => f32::from_bits(bits as u32) as f64,
            Encoding::Tf32 => f32::from_bits(bits as u32 & !0x1fff) as f64,
            Encoding::Bf16 => f32::from_bits((bits as u32) << 16) as f64,
            Encoding::F16 => f16::from_bits(bits as u16).to_f64(),
            Encoding::E5m2 => f16::from_bits((bits as u16) << 8).to_f64(),
            Encoding::E4m3 if bits & 0x7f == 0x7f => f64::NAN,
            // As an `.f16`, whose exponent has a bias that is larger by 8.
            Encoding::E4m3 => f16::from_bits(((bits & 0x80) << 8 | (bits & 0x7f) << 7) as u16).to_f64() * 256.0,
        };
        if ftz && value.abs() < self.encoding.smallest_normal() { 0.0_f64.copysign(value) } else { value }
    }

    /// A register with `value`, rounded to nearest, in each element.
    pub fn splat(self, value: f64) -> u64 {
        self.pack(|_| self.encoding.round_f64(value, Modifiers::NONE))
    }

    /// A register with `bits(index)` in each element.
    #[inline(always)]
    pub(super) fn pack(self, bits: impl Fn(u32) -> u64) -> u64 {
        let (mut register, mut index) = (0, 0);
        while index < self.elements {
            register |= bits(index) << (index * self.encoding.bits());
            index += 1;
        }
        register
    }
}
