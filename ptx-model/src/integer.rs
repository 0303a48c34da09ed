//! Integer arithmetic.

use ptx_isa::Kind;

use crate::instruction::Instruction;
use crate::semantics::{Semantics, element, extend, saturate};

pub(crate) fn decode(instruction: &Instruction) -> Option<Semantics> {
    let sat = instruction.has("sat");
    let finish = move |sum| if sat { saturate(sum, 32, true) } else { sum };
    let floor = if instruction.has("relu") { 0 } else { i128::MIN };
    Some(match instruction.opcode() {
        "add" => elementwise(instruction, move |a, b| finish(a + b)),
        "sub" => elementwise(instruction, move |a, b| finish(a - b)),
        "min" => elementwise(instruction, move |a, b| a.min(b).max(floor)),
        "max" => elementwise(instruction, move |a, b| a.max(b).max(floor)),
        "mul" | "mul24" => Semantics::binary(product(instruction)),
        "mad" | "mad24" => {
            let product = product(instruction);
            Semantics::ternary(move |a, b, c| finish(product(a, b).wrapping_add(c)))
        }
        "sad" => Semantics::ternary(|a, b, c| (a - b).abs() + c),
        "div" => Semantics::binary(|a, b| a.checked_div(b).unwrap_or(-1)),
        "rem" => Semantics::binary(|a, b| a.checked_rem(b).unwrap_or(-1)),
        "abs" => Semantics::unary(i128::abs),
        "neg" => Semantics::unary(|a| -a),
        "dp4a" => dot_product(instruction, 4, 0),
        "dp2a" => dot_product(instruction, 2, if instruction.has("hi") { 2 } else { 0 }),
        _ => return None,
    })
}

/// The part of a product that the instruction keeps, in its low bits.
pub(crate) fn product(instruction: &Instruction) -> impl Fn(i128, i128) -> i128 + use<> {
    let ty = instruction.types[0];
    let signed = ty.kind == Kind::Signed;
    let bits = if instruction.opcode().ends_with("24") { 24 } else { ty.bits };
    let dropped = if instruction.has("hi") { 2 * bits - ty.bits } else { 0 };
    move |a, b| extend(a, bits, signed).wrapping_mul(extend(b, bits, signed)) >> dropped
}

/// Applies `function` to whole values, or to each half of `.u16x2` and `.s16x2`.
fn elementwise(instruction: &Instruction, function: impl Fn(i128, i128) -> i128 + Send + Sync + 'static) -> Semantics {
    let ty = instruction.types[0];
    if ty.is_integer() {
        return Semantics::binary(function);
    }
    let signed = ty.name == "s16x2";
    Semantics::binary(move |a, b| {
        let half = |index| function(element(a, index, 16, signed), element(b, index, 16, signed)) & 0xffff;
        half(1) << 16 | half(0)
    })
}

/// Multiplies the `len` elements of `a` by the bytes of `b` from `first` on.
fn dot_product(instruction: &Instruction, len: u32, first: u32) -> Semantics {
    let (a_signed, b_signed) = (instruction.types[0].kind == Kind::Signed, instruction.types[1].kind == Kind::Signed);
    Semantics::ternary(move |a, b, c| {
        (0..len)
            .fold(c, |sum, index| sum + element(a, index, 32 / len, a_signed) * element(b, first + index, 8, b_signed))
    })
}
