//! Keeps Rust from touching memory for an instruction that doesn't run.
//!
//! Reading a variable or writing its old value back harms nobody. Behind a pointer, other threads may be at work, or
//! there may be no memory at all.

use std::collections::HashMap;
use std::rc::Rc;

use itertools::Itertools;
use proc_macro2::{Ident, Span};
use ptx_isa::{Effects, Kind, Role, Type};

use crate::RustSlot;
use crate::block::{
    Argument, Block, Expression, Instruction, Load, Obligation, Register, RustOperand, TypeCheck, Value,
};
use crate::rust_types::Class;
use crate::syntax::{Name, OperandExpr, Root};

pub(super) fn spare_memory(block: &mut Block) {
    let is_static = |operand: &RustOperand| operand.is_written && operand.expression.expr.place.item_name().is_some();
    let in_memory =
        block.operands.iter().positions(|operand| !operand.pointers.is_empty() || is_static(operand)).collect_vec();
    if in_memory.is_empty() {
        return;
    }
    let skippable = skippable(block);
    let accesses =
        block.accesses.iter().map(|access| (access.register, (access.instruction, access.role))).into_group_map();
    let mut marks: HashMap<usize, Vec<usize>> = HashMap::new();
    for index in in_memory {
        let operand = &block.operands[index];
        let uses = |other_than: Role| {
            accesses[&operand.register].iter().filter(move |own| own.1 != other_than).map(|own| own.0)
        };
        let (reads, writes) = (uses(Role::Out).collect_vec(), uses(Role::In).collect_vec());
        let Register { needs_initial_value, may_keep_value, .. } = block.registers[operand.register];
        let is_flagged =
            operand.is_written && may_keep_value && (is_static(operand) || !operand.expression.pointers().is_empty());
        let always_runs = |&read: &usize| !skippable[read] && block.instructions[read].guard.is_none();
        let load = if is_flagged && !needs_initial_value {
            Load::Never
        } else if !needs_initial_value || reads.iter().any(always_runs) {
            Load::Always
        } else if let Some(load) =
            common_guard(block, index, &reads).filter(|_| reads.iter().all(|&read| !skippable[read]))
        {
            load
        } else {
            block.obligations.extend(operand.pointers.iter().cloned().map(Obligation::Readable));
            Load::Always
        };
        block.operands[index].load = load;
        if is_flagged {
            let flag = add_flag(block, index);
            writes.into_iter().for_each(|write| marks.entry(write).or_default().push(flag));
        }
    }
    set_flags(block, &marks);
}

/// For each instruction, whether a branch may pass over it, or the thread stop before it.
fn skippable(block: &Block) -> Vec<bool> {
    let mut skipped_until = 0;
    let visit = |(index, instruction): (usize, &Instruction)| {
        let is_skippable = index < skipped_until;
        let target = if instruction.effects.stops {
            Some(usize::MAX)
        } else {
            instruction.label().map(|label| block.labels[label])
        };
        skipped_until = skipped_until.max(target.unwrap_or(0));
        is_skippable
    };
    block.instructions.iter().enumerate().map(visit).collect()
}

/// The guard of all these instructions, if Rust has its value before it reads `operand`.
fn common_guard(block: &Block, operand: usize, instructions: &[usize]) -> Option<Load> {
    let guards = instructions.iter().map(|&index| block.guard(&block.instructions[index]));
    let (register, negated) = guards.dedup().exactly_one().ok()??;
    let guard = block.operands[..operand].binary_search_by_key(&register, |guard| guard.register).ok()?;
    (!block.operands[guard].is_written && !block.operands[operand].may_be_predicate())
        .then_some(Load::If { guard, negated })
}

/// Adds an operand of our own, which tells Rust whether the block has written `owner`. Returns an access that writes it.
fn add_flag(block: &mut Block, owner: usize) -> usize {
    const WORD: Type = Type { name: "u32", bits: 32, kind: Kind::Unsigned };
    let ident = Ident::new(&format!("written{owner}"), Span::mixed_site());
    let (register, range) = (block.registers.len(), ident.span().into());
    block.operands[owner].store_if = Some(ident.clone());
    block.registers.push(Register { bits: WORD.bits, ..Register::default() });
    let expr = Rc::new(OperandExpr::new(Root::Name(Name::new(ident)), range));
    let expression = Expression { expr, signed: false, steps: 0, indices: Vec::new(), loop_values: Vec::new() };
    let check = TypeCheck {
        slot: RustSlot::new(Class::Value, WORD),
        position: block.operands[owner].checks[0].position.clone(),
        range,
    };
    block.operands.push(RustOperand { is_written: true, ..RustOperand::new(expression, register, vec![check]) });
    block.add_access(register, None, WORD, Role::Out, range)
}

/// Puts a move to each flag before the instructions that it stands for, under the same guard.
fn set_flags(block: &mut Block, marks: &HashMap<usize, Vec<usize>>) {
    let mut starts = Vec::new();
    for (index, instruction) in std::mem::take(&mut block.instructions).into_iter().enumerate() {
        starts.push(block.instructions.len());
        for &access in marks.get(&index).into_iter().flatten() {
            let arguments = [Value::register(access, 0), Value::Integer(1)].map(Argument::Value).into();
            let effects = Effects { safe: true, ..Effects::default() };
            let mark = Instruction::new("mov.u32".into(), instruction.range, effects, arguments);
            block.instructions.push(Instruction { guard: instruction.guard.clone(), ..mark });
        }
        block.instructions.push(instruction);
    }
    starts.push(block.instructions.len());
    block.labels.iter_mut().for_each(|label| *label = starts[*label]);
}
