//! CUDA C's constraints, and whether they suit the slots that their operands stand in.

use ptx_expand::{RustSlot, Usage};
use ptx_isa::{Kind, Role, Space};

use super::remark::Remark;
use super::source::Operand;

#[derive(Clone, Copy, PartialEq)]
pub enum Constraint {
    Register(Register),
    Immediate,
    /// `"0"`: the first value of that output.
    Tied(usize),
    /// `"m"` and others, which matter only if the template names the operand.
    Other,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Register {
    pub role: Role,
    pub bits: u32,
    pub is_float: bool,
}

impl Constraint {
    pub fn of(operand: &Operand) -> Result<Self, Remark> {
        let Operand { line, is_output, constraint, expression, .. } = operand;
        let role = match constraint.chars().next() {
            Some('=') => Role::Out,
            Some('+') => Role::InOut,
            _ => Role::In,
        };
        if *is_output == (role == Role::In) {
            let advice = if *is_output { "an output needs `=` or `+`" } else { "it belongs after the first `:`" };
            return Err(Remark::new(*line, format!("`\"{constraint}\"({expression})` is misplaced: {advice}")));
        }
        let register = |bits, is_float| Self::Register(Register { role, bits, is_float });
        Ok(match constraint.trim_start_matches(['=', '+', '&', '%']) {
            // A `char` travels in a 16-bit register.
            "h" | "c" => register(16, false),
            "r" => register(32, false),
            "l" => register(64, false),
            "q" => register(128, false),
            "f" => register(32, true),
            "d" => register(64, true),
            "n" | "i" => Self::Immediate,
            other => other.parse().map_or(Self::Other, Self::Tied),
        })
    }
}

impl Register {
    /// Whether ptxas would take such a register in `slot`.
    fn suits(self, slot: &RustSlot) -> bool {
        let bits = slot.ty.bits.max(16);
        match slot.space {
            Some(Space::Shared | Space::Local | Space::Const | Space::Param) => {
                !self.is_float && matches!(self.bits, 32 | 64)
            }
            _ if slot.ty.kind == Kind::Predicate || (self.is_float && slot.ty.is_integer()) => false,
            _ => self.bits == bits || (slot.wider && self.bits > bits),
        }
    }

    /// What is wrong with `operand`, given how the template uses it.
    pub fn mistake(self, operand: &Operand, usage: &Usage) -> Option<Remark> {
        let Operand { line, constraint, expression, .. } = operand;
        let modifier = constraint.trim_end_matches(char::is_alphabetic);
        let reason = match usage.slots.iter().find(|(slot, _)| !self.suits(slot)) {
            Some((slot, position)) => match slot.constraint() {
                Some(letter) => format!("needs \"{modifier}{letter}\": {position} is {}", slot.description()),
                None => {
                    format!("can't be {position}: CUDA C has no constraint for a predicate. In Rust it is a `bool`")
                }
            },
            None if usage.slots.is_empty() => "needs \"n\": it stands where only an immediate may".into(),
            None if self.role == Role::In && usage.first_write.is_some() => {
                format!("needs \"+{constraint}\": it is an input, but the PTX writes it")
            }
            None if self.role == Role::Out && usage.first_write.is_none() => {
                format!("needs \"{}\": it is an output, but the PTX only reads it", &constraint[modifier.len()..])
            }
            None => return None,
        };
        Some(Remark::new(*line, format!("\"{constraint}\"({expression}) {reason}")))
    }
}
