//! Gives an operand a register of its own where naming its expression in the PTX would change the meaning.
//!
//! In C every operand has its own register, and its expression is evaluated once. In `ptx!` equal places are one
//! register, and each mention of a call is a call.

use ptx_isa::Role;

use super::constraint::Constraint;
use super::expression::Expression;
use super::names::Names;
use super::operand::Operand;
use super::rust::{Binding, Rust};
use super::template::{Line, LineKind, Piece};

/// The lines that go around a statement's own.
#[derive(Default)]
pub struct Copies {
    pub before: Vec<Line>,
    pub after: Vec<Line>,
}

/// Copies those of one statement's operands that need it, and changes their `spellings` to the copies.
///
/// The operands are numbered from `first`. With `any_overlap`, an input is suspect if it so much as mentions the
/// variable that an output is a part of.
pub fn make(
    operands: &[Operand],
    first: usize,
    spellings: &mut [Rust],
    names: &mut Names,
    any_overlap: bool,
) -> Copies {
    let mut copies = Copies::default();
    for (index, operand) in operands.iter().enumerate() {
        let (Some(register), Some(expression), Some(usage)) = (operand.register(), &operand.expression, &operand.usage)
        else {
            continue;
        };
        let is_input = register.role == Role::In;
        let overlaps = |output: &&Operand| match &output.expression {
            Some(written) if any_overlap => expression.any(&mut |part| part == written.root()),
            written => written.as_ref() == Some(expression),
        };
        let outputs = || operands.iter().filter(|other| is_input && other.role() != Role::In).filter(overlaps);
        if any_overlap && outputs().next().is_some() {
            // A block makes a value of a place.
            spellings[index] = Rust::new(format!("({{ {} }})", spellings[index].text), Binding::Postfix);
        }
        let written = outputs().filter_map(|output| output.usage.as_ref()?.first_write).min();
        let is_overwritten = written.is_some() && written < usage.last_read;
        let is_repeated = operand.mentions > 1 && expression.any(&mut |part| part.is_call());
        let tied = operands.iter().position(|other| other.constraint == Constraint::Tied(index));
        let tied = tied.filter(|tied| operands[*tied].expression != operand.expression);
        if !is_overwritten && !is_repeated && tied.is_none() {
            continue;
        }

        let bits = operand.slot().filter(|slot| slot.space.is_some()).map_or(register.bits, |slot| slot.ty.bits);
        let copy = names.fresh(&format!("op{}", first + index));
        let original = std::mem::replace(&mut spellings[index], Rust::new(&copy, Binding::Postfix)).at(Binding::Cast);
        let tied = tied.map(|tied| spellings[tied].at(Binding::Cast));
        let first_value = tied.as_ref().or((register.role != Role::Out).then_some(&original));
        let line = |kind, text| Line { source: operand.source.line, kind, pieces: vec![Piece::Text(text)] };
        let mov = |to: &str, from: &str| line(LineKind::Instruction, format!("mov.b{bits} {to}, {from};"));
        copies.before.push(line(LineKind::Declaration, format!(".reg .b{bits} {copy};")));
        copies.before.extend(first_value.map(|value| mov(&copy, value)));
        copies.after.extend((!is_input).then(|| mov(&original, &copy)));
    }
    copies
}

impl Expression {
    /// Whether it is a call in Rust, as pointer arithmetic is.
    fn is_call(&self) -> bool {
        matches!(self, Self::Call(..) | Self::SharedAddress(_))
            || (matches!(self, Self::Binary(..)) && self.is_pointer())
    }
}
