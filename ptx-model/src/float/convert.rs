//! `cvt` and `cvt.pack`.

use ptx_isa::{Kind, Type};
use rustc_apfloat::Float;

use super::format::{Format, Modifiers};
use super::real::Real;
use crate::instruction::Instruction;
use crate::semantics::{Semantics, saturate};

pub(crate) fn decode(instruction: &Instruction) -> Option<Semantics> {
    if instruction.has("pack") {
        return pack(instruction);
    }
    let &[to, from] = instruction.types.as_slice() else { return None };
    let modifiers = Modifiers::new(&instruction.words);
    let format = |ty: Type| Format::new(ty, Modifiers { ftz: modifiers.ftz && ty.name == "f32", ..modifiers });
    let signed = to.kind == Kind::Signed;
    Some(match (to.is_integer(), from.is_integer()) {
        (true, true) => Semantics::unary(move |a| if modifiers.sat { saturate(a, to.bits, signed) } else { a }),
        (true, false) => {
            let source = format(from)?;
            let nan = if to.bits == 64 || from.bits == 64 { 1 << (to.bits - 1) } else { 0 };
            Semantics::unary(move |a| match source.read(a, 0) {
                value if value.is_nan() => nan,
                value => saturate(value.to_i128_r(100, modifiers.round, &mut false).value, to.bits, signed),
            })
        }
        (false, true) => {
            let result = format(to)?;
            Semantics::unary(move |a| result.write(|_| Real::from_i128(a).value))
        }
        (false, false) => between_floats(instruction, format(to)?, format(from)?)?,
    })
}

fn between_floats(instruction: &Instruction, result: Format, source: Format) -> Option<Semantics> {
    Some(if instruction.has("rs") {
        return None;
    } else if instruction.find(&["rni", "rzi", "rmi", "rpi"]).is_some() {
        Semantics::unary(move |a| result.write(|_| source.read(a, 0).round_to_integral(result.modifiers.round).value))
    } else if result.lanes > source.lanes {
        Semantics::binary(move |a, b| result.write(|lane| source.read([b, a][lane as usize], 0)))
    } else {
        Semantics::unary(move |a| result.write(|lane| source.read(a, lane)))
    })
}

fn pack(instruction: &Instruction) -> Option<Semantics> {
    // `.u2` and `.s2` are the type of no operand, so they are known only as words.
    let (sign, bits) = instruction.find(&["u2", "s2", "u4", "s4", "u8", "s8", "u16", "s16"])?.split_at(1);
    let bits: u32 = bits.parse().ok()?;
    let narrow = move |value| saturate(value, bits, sign == "s") & ((1 << bits) - 1);
    Some(Semantics::ternary(move |a, b, c| (c << bits | narrow(a)) << bits | narrow(b)))
}
