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
    // `.ftz` acts on `.f32` alone, and the hardware ignores it on the way to `.f16`.
    let flushes = |ty: Type| modifiers.ftz && ty.name == "f32" && to.name != "f16";
    let format = |ty: Type| Format::new(ty, Modifiers { ftz: flushes(ty), ..modifiers });
    let to_whole = instruction.find(&["rni", "rzi", "rmi", "rpi"]).is_some();
    let is_plain = !(to_whole || modifiers.ftz || modifiers.sat);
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
        // These are a shift or a move, so even a NaN keeps its bits.
        _ if to.name == "f32" && matches!(from.name, "f32" | "bf16") && is_plain => {
            Semantics::unary(move |a| a << (32 - from.bits))
        }
        _ if instruction.has("rna") => Semantics::unary(move |a| to_tf32_away(a, modifiers.satfinite)),
        _ if instruction.has("rs") => return None,
        _ => between_floats(format(to)?, format(from)?, to_whole),
    })
}

fn between_floats(result: Format, source: Format, to_whole: bool) -> Semantics {
    if to_whole {
        Semantics::unary(move |a| result.write(|_| source.read(a, 0).round_to_integral(result.modifiers.round).value))
    } else if result.lanes > source.lanes {
        Semantics::binary(move |a, b| result.write(|lane| source.read([b, a][lane as usize], 0)))
    } else {
        Semantics::unary(move |a| result.write(|lane| source.read(a, lane)))
    }
}

/// ptxas does this with integer instructions, which take a NaN for an infinity, and so may turn it into one.
fn to_tf32_away(a: i128, satfinite: bool) -> i128 {
    const UNIT: i128 = 1 << 13;
    let is_finite = |bits| f32::from_bits(bits as u32).is_finite();
    let rounded = (if is_finite(a) { a + UNIT / 2 } else { a }) & -UNIT;
    if satfinite && !is_finite(rounded) { rounded - UNIT } else { rounded }
}

fn pack(instruction: &Instruction) -> Option<Semantics> {
    // `.u2` and `.s2` are the type of no operand, so they are known only as words.
    let (sign, bits) = instruction.find(&["u2", "s2", "u4", "s4", "u8", "s8", "u16", "s16"])?.split_at(1);
    let bits: u32 = bits.parse().ok()?;
    let narrow = move |value| saturate(value, bits, sign == "s") & ((1 << bits) - 1);
    Some(Semantics::ternary(move |a, b, c| (c << bits | narrow(a)) << bits | narrow(b)))
}
