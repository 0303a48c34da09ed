//! Logic, shifts and bit fields.

use super::bits::{Inputs, Int, Outputs, Pure};
use super::compare::Combine;

/// What a [`Logic`] instruction does. Each is named after its opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum LogicOp {
    And,
    Or,
    Xor,
    Not,
    Cnot,
    Lop3(Combine),
    Shl,
    Shr,
    Shf { left: bool, clamp: bool },
    Popc,
    Clz,
    Brev,
    Bfind { from_top: bool },
    Fns,
    Bfe,
    Bfi,
    Szext { clamp: bool },
    Bmsk { clamp: bool },
    // A mode is four fixed selectors, of which `c` picks one.
    Prmt(Option<[u16; 4]>),
}

/// An instruction on bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Logic {
    /// What it does.
    pub op: LogicOp,
    /// The type in its mnemonic.
    pub ty: Int,
}

impl Pure for Logic {
    #[inline(always)]
    fn apply(&self, [a, b, c, d, e]: Inputs) -> Outputs {
        let (ty, bits) = (self.ty, self.ty.bits as u64);
        let result = match self.op {
            LogicOp::And => a & b,
            LogicOp::Or => a | b,
            LogicOp::Xor => a ^ b,
            LogicOp::Not => !a,
            LogicOp::Cnot => (ty.cut(a) == 0) as u64,
            LogicOp::Lop3(combine) => {
                let result = ty.cut(look_up(a, b, c, d));
                return [result, combine.apply(result != 0, e) as u64, 0, 0];
            }
            LogicOp::Shl => shift_left(a, word(b)),
            LogicOp::Shr => shift_right(ty, a, word(b)),
            LogicOp::Shf { left: true, clamp } => (b << 32 | word(a)) << amount(c, clamp) >> 32,
            LogicOp::Shf { left: false, clamp } => (b << 32 | word(a)) >> amount(c, clamp),
            LogicOp::Popc => ty.cut(a).count_ones() as u64,
            LogicOp::Clz => bits - length(ty.cut(a)),
            LogicOp::Brev => a.reverse_bits() >> (64 - bits),
            LogicOp::Bfind { from_top } => {
                let length = length(ty.cut(if ty.number(a) < 0 { !a } else { a }));
                word(if from_top && length > 0 { bits - length } else { length.wrapping_sub(1) })
            }
            LogicOp::Fns => nth_one(a, word(b), c as i32).unwrap_or(u64::MAX),
            LogicOp::Bfe => low_bits(shift_right(ty, a, field_bound(b, bits)), field_bound(c, bits), ty.signed),
            LogicOp::Bfi => {
                let start = field_bound(c, bits);
                let mask = shift_left(ones(field_bound(d, bits)), start);
                shift_left(a, start) & mask | b & !mask
            }
            LogicOp::Szext { clamp } => low_bits(a, amount(b, clamp), ty.signed),
            LogicOp::Bmsk { clamp } => ones(amount(b, clamp)) << amount(a, clamp),
            LogicOp::Prmt(None) => permute(b << 32 | word(a), c),
            LogicOp::Prmt(Some(selectors)) => permute(b << 32 | word(a), selectors[c as usize & 3] as u64),
        };
        [ty.cut(result), 0, 0, 0]
    }
}

#[inline(always)]
fn word(value: u64) -> u64 {
    value & 0xffff_ffff
}

/// A count of bits under `.clamp` or `.wrap`.
#[inline(always)]
pub(super) fn amount(count: u64, clamp: bool) -> u64 {
    if clamp { word(count).min(32) } else { count & 31 }
}

#[inline(always)]
fn shift_left(value: u64, count: u64) -> u64 {
    if count < 64 { value << count } else { 0 }
}

#[inline(always)]
fn shift_right(ty: Int, value: u64, count: u64) -> u64 {
    match count {
        _ if ty.signed => (ty.extend(value) as i64 >> count.min(63)) as u64,
        0..64 => ty.cut(value) >> count,
        _ => 0,
    }
}

#[inline(always)]
fn ones(count: u64) -> u64 {
    !shift_left(u64::MAX, count)
}

/// How many bits a value needs.
#[inline(always)]
fn length(value: u64) -> u64 {
    (64 - value.leading_zeros()) as u64
}

#[inline(always)]
fn low_bits(value: u64, count: u64, signed: bool) -> u64 {
    if count == 0 { 0 } else { Int { bits: count as u32, signed }.extend(value) }
}

/// A field's start or length. The 64-bit forms read the whole operand, though the manual says that all read one byte.
#[inline(always)]
fn field_bound(operand: u64, bits: u64) -> u64 {
    if bits == 64 { word(operand) } else { operand & 0xff }.min(bits)
}

#[inline(always)]
fn look_up(a: u64, b: u64, c: u64, table: u64) -> u64 {
    let choose = |by: u64, set: u64, clear: u64| by & set | !by & clear;
    let pair = |row: u32| choose(c, (table >> (row + 1) & 1).wrapping_neg(), (table >> row & 1).wrapping_neg());
    choose(a, choose(b, pair(6), pair(4)), choose(b, pair(2), pair(0)))
}

fn nth_one(mask: u64, base: u64, offset: i32) -> Option<u64> {
    let is_one = |position: &u64| mask >> position & 1 == 1;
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

#[inline(always)]
fn permute(bytes: u64, selector: u64) -> u64 {
    let pick = |index: u32| {
        let nibble = selector >> (4 * index);
        let byte = bytes >> (8 * (nibble & 7)) & 0xff;
        (if nibble & 8 == 0 { byte } else { (byte >> 7) * 0xff }) << (8 * index)
    };
    pick(0) | pick(1) | pick(2) | pick(3)
}
