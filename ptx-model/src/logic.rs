//! Logic, shifts and bit fields.

use ptx_isa::Kind;

use crate::compare::combination;
use crate::instruction::Instruction;
use crate::semantics::{Semantics, element, extend};

pub(crate) fn decode(instruction: &Instruction) -> Option<Semantics> {
    let ty = instruction.types[0];
    let (bits, signed) = (i128::from(ty.bits), ty.kind == Kind::Signed);
    let clamp = instruction.has("clamp");
    let amount = move |count: i128| if clamp { count.min(32) } else { count & 31 };
    Some(match instruction.opcode() {
        "and" => Semantics::binary(|a, b| a & b),
        "or" => Semantics::binary(|a, b| a | b),
        "xor" => Semantics::binary(|a, b| a ^ b),
        "not" => Semantics::unary(|a| !a),
        "cnot" => Semantics::unary(|a| i128::from(a == 0)),
        "lop3" => {
            let combine = combination(instruction);
            Semantics::new(move |x, outputs| {
                outputs[0] = look_up(x[0], x[1], x[2], x[3]);
                outputs[1] = combine(outputs[0] as u32 != 0, x[4]).into();
            })
        }
        "shl" => Semantics::binary(move |a, b| a << b.min(bits)),
        "shr" => Semantics::binary(move |a, b| a >> b.min(bits)),
        "shf" if instruction.has("l") => Semantics::ternary(move |a, b, c| (b << 32 | a) << amount(c) >> 32),
        "shf" => Semantics::ternary(move |a, b, c| (b << 32 | a) >> amount(c)),
        "popc" => Semantics::unary(|a| a.count_ones().into()),
        "clz" => Semantics::unary(move |a| bits - length(a)),
        "brev" => Semantics::unary(move |a| a.reverse_bits() >> (128 - bits)),
        "bfind" => {
            let from_top = instruction.has("shiftamt");
            Semantics::unary(move |a| match length(a.max(!a)) {
                length @ 1.. if from_top => bits - length,
                length => length - 1,
            })
        }
        "fns" => Semantics::ternary(|mask, base, offset| nth_one(mask, base, offset as i32).unwrap_or(-1)),
        "bfe" => Semantics::ternary(move |a, start, len| {
            low_bits(a >> field_bound(start, bits), field_bound(len, bits), signed)
        }),
        "bfi" => Semantics::new(move |x, outputs| {
            let start = field_bound(x[2], bits);
            let mask = ones(field_bound(x[3], bits)) << start;
            outputs[0] = x[0] << start & mask | x[1] & !mask;
        }),
        "szext" => Semantics::binary(move |a, b| low_bits(a, amount(b), signed)),
        "bmsk" => Semantics::binary(move |start, len| ones(amount(len)) << amount(start)),
        "prmt" => permute(instruction),
        _ => return None,
    })
}

fn ones(count: i128) -> i128 {
    (1 << count) - 1
}

/// How many bits a value that is not negative needs.
fn length(value: i128) -> i128 {
    (128 - value.leading_zeros()).into()
}

fn low_bits(value: i128, count: i128, signed: bool) -> i128 {
    if count == 0 { 0 } else { extend(value, count as u32, signed) }
}

/// A field's start or length. The 64-bit forms read the whole operand, though the manual says that all read one byte.
fn field_bound(operand: i128, bits: i128) -> i128 {
    if bits == 64 { operand } else { operand & 0xff }.min(bits)
}

fn look_up(a: i128, b: i128, c: i128, table: i128) -> i128 {
    let term = |row: u32| {
        let literal = |value: i128, bit: u32| if row & bit == 0 { !value } else { value };
        literal(a, 4) & literal(b, 2) & literal(c, 1)
    };
    (0..8).filter(|row| table >> row & 1 == 1).fold(0, |result, row| result | term(row))
}

fn nth_one(mask: i128, base: i128, offset: i32) -> Option<i128> {
    let is_one = |position: &i128| mask >> position & 1 == 1;
    let skipped = offset.unsigned_abs().saturating_sub(1) as usize;
    match offset {
        // The hardware overflows when it negates this.
        i32::MIN => Some(0),
        _ if base > 31 => None,
        0 => Some(base).filter(is_one),
        1.. => (base..32).filter(is_one).nth(skipped),
        _ => (0..=base).rev().filter(is_one).nth(skipped),
    }
}

fn permute(instruction: &Instruction) -> Semantics {
    // Each mode is four fixed selectors, of which `c` picks one.
    let mode = instruction.words.iter().find_map(|&word| match word {
        "f4e" => Some([0x3210, 0x4321, 0x5432, 0x6543]),
        "b4e" => Some([0x5670, 0x6701, 0x7012, 0x0123]),
        "rc8" => Some([0x0000, 0x1111, 0x2222, 0x3333]),
        "ecl" => Some([0x3210, 0x3211, 0x3222, 0x3333]),
        "ecr" => Some([0x0000, 0x1110, 0x2210, 0x3210]),
        "rc16" => Some([0x1010, 0x3232, 0x1010, 0x3232]),
        _ => None,
    });
    Semantics::ternary(move |a, b, c| {
        let selector = mode.map_or(c, |selectors| selectors[c as usize & 3]);
        (0..4).fold(0, |result, index| {
            let nibble = element(selector, index, 4, false) as u32;
            let byte = element(b << 32 | a, nibble & 7, 8, true);
            let byte = if nibble & 8 == 0 { byte } else { byte >> 7 };
            result | (byte & 0xff) << (8 * index)
        })
    })
}
