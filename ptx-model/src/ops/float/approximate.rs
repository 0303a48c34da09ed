//! The `.approx` forms. The hardware's tables are not public, so these give the true value, which meets every bound.

use std::f64::consts::TAU;

use super::format::{Encoding, Format, Modifiers};
use crate::ops::bits::{Inputs, Outputs, Pure};

/// What an [`Approximate`] instruction computes. Each is named after its opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Function {
    Div,
    Rcp,
    Sqrt,
    Rsqrt,
    /// With `.2pi`, the angle is in whole turns.
    Sin {
        in_turns: bool,
    },
    Cos {
        in_turns: bool,
    },
    Lg2,
    Ex2,
    Tanh,
}

/// An instruction with `.approx`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Approximate {
    pub function: Function,
    pub format: Format,
    pub ftz: bool,
}

impl Approximate {
    #[inline(always)]
    fn element(&self, a: u64, b: u64, index: u32) -> u64 {
        let Self { function, format, ftz } = *self;
        let (a, b) = (format.to_f64(a, index, ftz), format.to_f64(b, index, ftz));
        let value = match function {
            // It multiplies by the reciprocal, which is flushed to zero where it would be subnormal.
            Function::Div if (1.0 / b).abs() < f32::MIN_POSITIVE.into() => a * 0.0_f64.copysign(b),
            Function::Div => a / b,
            Function::Rcp => 1.0 / a,
            Function::Sqrt => a.sqrt(),
            Function::Rsqrt => 1.0 / a.sqrt(),
            Function::Sin { in_turns } => ((if in_turns { a } else { turns(a) }) % 1.0 * TAU).sin(),
            Function::Cos { in_turns } => ((if in_turns { a } else { turns(a) }) % 1.0 * TAU).cos(),
            Function::Lg2 => a.log2(),
            Function::Ex2 => a.exp2(),
            Function::Tanh => a.tanh(),
        };
        format.encoding.round_f64(value, Modifiers { ftz, ..Modifiers::NONE })
    }
}

/// An angle in turns, as the hardware gets it: by one `.f32` product, rounded toward zero. So the error grows with it.
fn turns(angle: f64) -> f64 {
    const DROPPED: u64 = (1 << (f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS)) - 1;
    f64::from_bits((angle * f64::from((1.0 / TAU) as f32)).to_bits() & !DROPPED)
}

impl Pure for Approximate {
    #[inline(always)]
    fn apply(&self, [a, b, ..]: Inputs) -> Outputs {
        // With `.ftz`, the `.f64` forms work on the upper half alone.
        let is_coarse = self.ftz && matches!(self.format.encoding, Encoding::F64);
        let kept = if is_coarse { 0xffff_ffff << 32 } else { u64::MAX };
        let result = self.format.pack(
            #[inline(always)]
            |index| self.element(a & kept, b, index),
        );
        [if is_coarse && f64::from_bits(result).is_nan() { 0x7fff_ffff << 32 } else { result & kept }, 0, 0, 0]
    }
}
