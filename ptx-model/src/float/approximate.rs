//! The `.approx` forms. The hardware's tables are not public, so these give the true value, which meets every bound.

use rustc_apfloat::Float;

use super::format::{Format, Modifiers};
use super::real::{from_f64, to_f64};
use crate::instruction::Instruction;
use crate::semantics::Semantics;

pub(super) fn decode(instruction: &Instruction) -> Option<Semantics> {
    let format = Format::new(instruction.types[0], Modifiers::new(&instruction.words))?;
    let function: fn(f64, f64) -> f64 = match instruction.opcode() {
        // It multiplies by the reciprocal, which is flushed to zero where it would be subnormal.
        "div" => |a, b| if (1.0 / b).abs() < f32::MIN_POSITIVE.into() { a * 0.0_f64.copysign(b) } else { a / b },
        "rcp" => |a, _| 1.0 / a,
        "sqrt" => |a, _| a.sqrt(),
        "rsqrt" => |a, _| 1.0 / a.sqrt(),
        "sin" => |a, _| a.sin(),
        "cos" => |a, _| a.cos(),
        "lg2" => |a, _| a.log2(),
        "ex2" => |a, _| a.exp2(),
        "tanh" => |a, _| a.tanh(),
        _ => return None,
    };
    let apply =
        move |a, b| format.write(|lane| from_f64(function(to_f64(format.read(a, lane)), to_f64(format.read(b, lane)))));
    Some(if format.bits == 64 && format.modifiers.ftz {
        const UPPER_HALF: i128 = 0xffff_ffff << 32;
        Semantics::unary(move |a| {
            let result = apply(a & UPPER_HALF, 0);
            if format.read(result, 0).is_nan() { 0x7fff_ffff << 32 } else { result & UPPER_HALF }
        })
    } else {
        Semantics::binary(apply)
    })
}
