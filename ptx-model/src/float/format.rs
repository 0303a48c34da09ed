//! Float formats, and how an instruction's modifiers shape what it reads from them and writes to them.

use ptx_isa::Type;
use rustc_apfloat::ieee::{self, IeeeFloat};
use rustc_apfloat::{Float, FloatConvert, Round};

use super::real::Real;
use crate::semantics::element;

/// `.tf32` is the upper 19 bits of an `.f32`.
struct Tf32;

impl ieee::Semantics for Tf32 {
    const BITS: usize = 19;
    const EXP_BITS: usize = 8;
}

/// The modifiers that act on a value on its way in or out.
#[derive(Clone, Copy)]
pub(super) struct Modifiers {
    pub round: Round,
    pub ftz: bool,
    pub sat: bool,
    pub relu: bool,
    pub satfinite: bool,
    /// Only instructions on `.f64` pass a NaN on. The others give the canonical one: all ones, but for the sign.
    pub keeps_payload: bool,
}

impl Modifiers {
    pub fn new(words: &[&str]) -> Self {
        let round = words.iter().find_map(|&word| match word {
            "rz" | "rzi" => Some(Round::TowardZero),
            "rm" | "rmi" => Some(Round::TowardNegative),
            "rp" | "rpi" => Some(Round::TowardPositive),
            _ => None,
        });
        let has = |word| words.contains(&word);
        Self {
            round: round.unwrap_or(Round::NearestTiesToEven),
            // ptxas takes `rcp.rn.ftz.f64`, and ignores the `.ftz`.
            ftz: has("ftz") && (has("f32") || has("approx") || !has("f64")),
            sat: has("sat"),
            relu: has("relu"),
            satfinite: has("satfinite"),
            keeps_payload: has("f64"),
        }
    }
}

/// One float, or a pair of them, as an instruction with some modifiers sees it.
#[derive(Clone, Copy)]
pub(super) struct Format {
    /// How many floats a register holds.
    pub lanes: u32,
    /// The width of each, with the unused bits below a `.tf32`.
    pub bits: u32,
    pub modifiers: Modifiers,
    padding: u32,
    largest: Real,
    smallest_normal: Real,
    widen: fn(u128) -> Real,
    narrow: fn(Real, Round) -> u128,
}

impl Format {
    /// `None` for integers, and for the formats that came after sm_90.
    pub fn new(ty: Type, modifiers: Modifiers) -> Option<Self> {
        let (name, lanes) = ty.name.strip_suffix("x2").map_or((ty.name, 1), |name| (name, 2));
        let describe = match name {
            "e4m3" => Self::describe::<ieee::Float8E4M3FNS>,
            "e5m2" => Self::describe::<ieee::Float8E5M2S>,
            "f16" => Self::describe::<ieee::HalfS>,
            "bf16" => Self::describe::<ieee::BFloatS>,
            "tf32" => Self::describe::<Tf32>,
            "f32" => Self::describe::<ieee::SingleS>,
            "f64" => Self::describe::<ieee::DoubleS>,
            _ => return None,
        };
        Some(describe(lanes, ty.bits / lanes, modifiers))
    }

    fn describe<S: ieee::Semantics>(lanes: u32, bits: u32, modifiers: Modifiers) -> Self {
        let widen = |value: IeeeFloat<S>| value.convert(&mut false).value;
        Self {
            lanes,
            bits,
            modifiers,
            padding: bits - S::BITS as u32,
            largest: widen(IeeeFloat::largest()),
            smallest_normal: widen(IeeeFloat::smallest_normalized()),
            widen: |bits| IeeeFloat::<S>::from_bits(bits).convert(&mut false).value,
            narrow: |value, round| FloatConvert::<IeeeFloat<S>>::convert_r(value, round, &mut false).value.to_bits(),
        }
    }

    /// The float in one lane of a register.
    pub fn read(&self, register: i128, lane: u32) -> Real {
        let value = (self.widen)(element(register, lane, self.bits, false) as u128 >> self.padding);
        if self.modifiers.ftz && self.is_subnormal(value) { Real::ZERO.copy_sign(value) } else { value }
    }

    /// A register with `value(lane)`, rounded, in each lane.
    pub fn write(&self, value: impl Fn(u32) -> Real) -> i128 {
        let mut register = 0;
        for lane in 0..self.lanes {
            register |= (self.round(value(lane)) as i128) << self.padding << (lane * self.bits);
        }
        register
    }

    pub fn is_subnormal(&self, value: Real) -> bool {
        value.is_non_zero() && value.abs() < self.smallest_normal
    }

    fn round(&self, mut value: Real) -> u128 {
        let Modifiers { round, ftz, sat, relu, satfinite, keeps_payload } = self.modifiers;
        if value.is_nan() && !sat {
            let canonical = (1 << (self.bits - self.padding - 1)) - 1;
            return if keeps_payload { (self.narrow)(value, round) } else { canonical };
        }
        if (sat || relu) && (value.is_negative() || value.is_nan()) {
            value = Real::ZERO;
        }
        if sat {
            value = value.min(super::real::one());
        }
        if satfinite {
            value = value.abs().min(self.largest).copy_sign(value);
        }
        if ftz && self.underflows(value) {
            value = Real::ZERO.copy_sign(value);
        }
        (self.narrow)(value, round)
    }

    /// Whether `value` is still subnormal when rounded to full precision, which doubling it makes room for.
    fn underflows(&self, value: Real) -> bool {
        let rounded = || (self.widen)((self.narrow)(value.scalbn(1), self.modifiers.round)).scalbn(-1);
        self.is_subnormal(value) && rounded().abs() < self.smallest_normal
    }
}
