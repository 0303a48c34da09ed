//! Floats of every width. An instruction reads its operands as [`Real`]s, computes exactly, and rounds once.

mod approximate;
pub(crate) mod convert;
mod format;
mod real;

use std::cmp::Ordering;

use ptx_isa::{Gather, Type};
use rustc_apfloat::{Float, Round};

use crate::instruction::Instruction;
use crate::semantics::{Semantics, element};
use format::{Format, Modifiers};
use real::{Real, exact};

/// The NaN that a tensor copy puts outside the tensor, in `.f16` and `.bf16` alike. Its sign is ignored.
const OUT_OF_BOUNDS: i128 = 0x7ff7;

pub(crate) fn decode(instruction: &Instruction) -> Option<Semantics> {
    if instruction.has("approx") {
        return approximate::decode(instruction);
    }
    let modifiers = Modifiers::new(&instruction.words);
    let sources = instruction.inputs.iter().map(|input| Format::new(input.ty, modifiers)).gather_all()?;
    let result = Format::new(instruction.types[0], modifiers)?;
    match instruction.opcode() {
        "testp" => return class_test(instruction, result),
        "copysign" => {
            let sign = 1 << (result.bits - 1);
            return Some(Semantics::binary(move |a, b| a & sign | b & !sign));
        }
        _ => {}
    }
    let function = function(&instruction.words, sources.len())?;
    let oob = instruction.has("oob");
    Some(Semantics::new(move |inputs, outputs| {
        outputs[0] = result.write(|lane| {
            if oob && inputs[..2].iter().any(|&factor| element(factor, lane, 16, false) & 0x7fff == OUT_OF_BOUNDS) {
                return Real::ZERO;
            }
            let mut operands = [Real::ZERO; 3];
            for (index, source) in sources.iter().enumerate() {
                operands[index] = source.read(inputs[index], lane);
            }
            function(operands, modifiers.round)
        });
    }))
}

/// What the instruction with these words, such as `["add", "ftz"]`, does to two values of `ty`.
pub(crate) fn binary(words: &[&str], ty: Type) -> Option<impl Fn(i128, i128) -> i128 + Send + Sync + use<>> {
    let modifiers = Modifiers::new(&[words, &[ty.name]].concat());
    let (format, function) = (Format::new(ty, modifiers)?, function(words, 2)?);
    let round = modifiers.round;
    Some(move |a, b| format.write(|lane| function([format.read(a, lane), format.read(b, lane), Real::ZERO], round)))
}

/// How the instruction with these words orders two values of `ty`, float or not. A NaN has no order.
pub(crate) fn order(words: &[&str], ty: Type) -> impl Fn(i128, i128) -> Option<Ordering> + Copy + use<> {
    let format = Format::new(ty, Modifiers::new(words));
    move |a, b| match &format {
        Some(format) => format.read(a, 0).partial_cmp(&format.read(b, 0)),
        None => Some(a.cmp(&b)),
    }
}

/// 1.0 in each lane, if `ty` is a float.
pub(crate) fn one(ty: Type) -> Option<i128> {
    Some(Format::new(ty, Modifiers::new(&[]))?.write(|_| real::one()))
}

type Function = Box<dyn Fn([Real; 3], Round) -> Real + Send + Sync>;

/// What an instruction with `count` sources computes in each lane.
fn function(words: &[&str], count: usize) -> Option<Function> {
    let function: fn([Real; 3], Round) -> Real = match words[0] {
        "add" => |[a, b, _], round| exact(round, |round| a.add_r(b, round)),
        "sub" => |[a, b, _], round| exact(round, |round| a.sub_r(b, round)),
        "mul" => |[a, b, _], round| exact(round, |round| a.mul_r(b, round)),
        "fma" | "mad" => |[a, b, c], round| exact(round, |round| a.mul_add_r(b, c, round)),
        "div" => |[a, b, _], round| exact(round, |round| a.div_r(b, round)),
        "rcp" => |[a, ..], round| exact(round, |round| real::one().div_r(a, round)),
        "sqrt" => |[a, ..], _| real::sqrt(a),
        "abs" => |[a, ..], _| a.abs(),
        "neg" => |[a, ..], _| -a,
        "min" | "max" => return Some(extremum(words, count)),
        _ => return None,
    };
    Some(Box::new(function))
}

fn extremum(words: &[&str], count: usize) -> Function {
    let has = |word| words.contains(&word);
    let (max, keeps_nan, abs, xorsign) = (has("max"), has("NaN"), has("abs"), has("xorsign"));
    let choose = if max { Real::maximum } else { Real::minimum };
    Box::new(move |operands, _| {
        let candidates = operands[..count].iter().filter(|value| keeps_nan || !value.is_nan());
        let chosen = candidates.map(|&value| if abs { value.abs() } else { value }).reduce(choose);
        let negate = xorsign && operands[0].is_negative() != operands[1].is_negative();
        chosen.map_or(operands[1], |value| if negate { -value } else { value })
    })
}

fn class_test(instruction: &Instruction, format: Format) -> Option<Semantics> {
    let test: fn(Real, &Format) -> bool = match instruction.words[1] {
        "finite" => |a, _| a.is_finite(),
        "infinite" => |a, _| a.is_infinite(),
        "number" => |a, _| !a.is_nan(),
        "notanumber" => |a, _| a.is_nan(),
        "normal" => |a, format| a.is_finite() && !format.is_subnormal(a),
        "subnormal" => |a, format| format.is_subnormal(a),
        _ => return None,
    };
    Some(Semantics::unary(move |a| test(format.read(a, 0), &format).into()))
}
