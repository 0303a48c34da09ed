//! Turns the uses of Rust places and values into operands, each with its registers.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use ptx_isa::{Kind, Role, Type};

use super::aliases::Audit;
use super::path::Path;
use super::resolve::RustItem;
use super::scope::SameNames;
use super::timing::Timing;
use super::{addressed, hidden_aliases};
use crate::RustSlot;
use crate::block::{Block, Expression, Position, Register, RustOperand, TypeCheck};
use crate::error::{Error, Range, Result};
use crate::limits;
use crate::rust_types::Class;
use crate::syntax::Name;

pub(super) struct RustUse {
    pub access: usize,
    pub expression: Expression,
    pub item: Rc<RustItem>,
    pub slot: RustSlot,
    pub position: Position,
}

/// The uses that are one operand.
pub(super) struct Group<'a> {
    pub uses: Vec<&'a RustUse>,
    pub path: Path,
    pub timing: Timing,
}

impl Group<'_> {
    pub fn expression(&self) -> &Expression {
        &self.uses[0].expression
    }

    pub fn range(&self) -> Range {
        self.expression().expr.range
    }

    pub fn context(&self) -> Option<u32> {
        self.expression().expr.place.name().and_then(|name| name.context)
    }

    /// Whether it is a value that a call computes, other than an address.
    pub fn is_result_of_call(&self) -> bool {
        let is_address = self.uses.iter().all(|rust_use| rust_use.slot.space.is_some());
        self.expression().expr.has_call && !self.expression().is_place() && !is_address
    }
}

pub(super) fn too_many_operands(range: Range) -> Error {
    let message = format!(
        "this block has more than {} different Rust operands and constants; split it, or keep values in `.reg` registers",
        limits::OPERANDS
    );
    Error::new(range, message)
}

/// Gives the conflicts among the operands, or fails if there are too many to look at.
pub(super) fn bind(block: &mut Block, uses: &[RustUse], same_names: &mut SameNames) -> Result<Vec<Error>> {
    // One spelling from two macros is two variables, unless it matters which. Then it is one, and rustc must confirm it.
    let mut merged = HashSet::new();
    let (groups, mut errors) = loop {
        let groups = group(block, uses, &merged);
        if let Some(extra) = groups.get(limits::OPERANDS - block.constants.len()) {
            return Err(too_many_operands(extra.range()));
        }
        let mut audit = Audit { merged: &merged, to_merge: Vec::new(), errors: Vec::new() };
        audit.run(&groups);
        let Audit { to_merge, errors, .. } = audit;
        if to_merge.is_empty() {
            break (groups, errors);
        }
        merged.extend(to_merge);
    };
    if errors.is_empty() {
        match hidden_aliases::find(block, &groups) {
            Ok(obligations) => block.obligations = obligations,
            Err(error) => errors.push(error),
        }
        block.addressed = addressed::find(block, &groups);
    }
    for group in groups {
        let names = |rust_use: &RustUse| -> Vec<Name> {
            let mentioned = rust_use.item.mentions.iter().filter_map(|mention| mention.expression.expr.place.name());
            rust_use.expression.expr.place.name().into_iter().chain(mentioned).cloned().collect()
        };
        for later in group.uses.iter().filter(|later| !Rc::ptr_eq(&later.expression.expr, &group.expression().expr)) {
            for (a, b) in names(group.uses[0]).iter().zip(&names(later)) {
                if a.text == b.text {
                    same_names.assume(a, b);
                }
            }
        }
        add_operand(block, &group);
    }
    Ok(errors)
}

fn group<'a>(block: &Block, uses: &'a [RustUse], merged: &HashSet<String>) -> Vec<Group<'a>> {
    let (mut groups, mut indices) = (Vec::new(), HashMap::new());
    let has_loop = block.has_loop();
    for rust_use in uses {
        let Expression { expr, signed, steps, .. } = &rust_use.expression;
        let Path { root, steps: keys } = &rust_use.item.path;
        let context = expr.place.name().and_then(|name| name.context).filter(|_| !merged.contains(root));
        let evaluation = expr.has_call.then_some(rust_use.access);
        let index = *indices
            .entry((root, &keys[..*steps], context, *signed, rust_use.slot.len, evaluation))
            .or_insert_with(|| {
                let path = Path { root: root.clone(), steps: keys[..*steps].to_vec() };
                groups.push(Group { uses: Vec::new(), path, timing: Timing::default() });
                groups.len() - 1
            });
        let (group, access) = (&mut groups[index], &block.accesses[rust_use.access]);
        group.uses.push(rust_use);
        group.timing = group.timing.merged(Timing::of(access.instruction, access.role, has_loop));
    }
    groups
}

fn add_operand(block: &mut Block, group: &Group<'_>) {
    let register = block.registers.len();
    block.registers.resize_with(register + group.uses[0].slot.len.unwrap_or(1), Register::default);
    // Any other use shows whether an operand that may be a predicate is one.
    let decided =
        group.uses.iter().find(|rust_use| rust_use.slot.class != Class::OrPredicate).map(|other| other.slot.ty);
    let mut checks: Vec<TypeCheck> = Vec::new();
    for rust_use in &group.uses {
        let (access, mut slot) = (&mut block.accesses[rust_use.access], rust_use.slot.clone());
        access.register = register;
        if let (Class::OrPredicate, Some(other)) = (slot.class, decided) {
            if other == Type::PREDICATE {
                access.ty = other;
                block.newest = block.newest.take().max(block.newest_with_predicates.clone());
            }
            slot = RustSlot::new(Class::Value, access.ty);
        }
        let is_alike = |known: &RustSlot| (known.class, known.ty, known.wider) == (slot.class, slot.ty, slot.wider);
        if !checks.iter().any(|check| is_alike(&check.slot)) {
            checks.push(TypeCheck { slot, position: rust_use.position.clone(), range: rust_use.expression.expr.range });
        }
    }
    checks.sort_by_key(|check| check.slot.generality());
    // An error about assigning belongs on a use that writes.
    let writer = group.uses.iter().find(|rust_use| block.accesses[rust_use.access].role != Role::In);
    let expression = writer.unwrap_or(&group.uses[0]).expression.clone();
    let mentions =
        group.uses[0].item.mentions.iter().filter(|mention| !mention.is_borrowed && !expression.expr.has_own_names);
    let pointers =
        mentions.map(|mention| &mention.expression).chain([&expression]).flat_map(Expression::pointers).collect();
    let (is_written, first_write) = (writer.is_some(), group.timing.first_write);
    let only_read = RustOperand::new(expression, register, checks);
    block.operands.push(RustOperand { is_written, first_write, pointers, ..only_read });
}

/// Picks each operand's direction and register width, once the flow of values is known.
pub(super) fn choose_registers(block: &mut Block) {
    for operand in &mut block.operands {
        let registers = &mut block.registers[operand.registers()];
        operand.is_read = !operand.is_written
            || registers.iter().any(|register| register.needs_initial_value || register.may_keep_value);
        let slots = || operand.checks.iter().map(|check| &check.slot);
        let widest = slots().map(|slot| slot.ty.bits).max().unwrap_or_default();
        // Where only the mnemonic is narrow, a value that may be kept or extended in two ways needs all its bits.
        let is_open =
            slots().all(|slot| slot.wider) && operand.is_written && (operand.is_read || operand.checks.len() > 1);
        let bits = match widest {
            _ if is_open => 64,
            1 => 1,
            _ => widest.max(16),
        };
        operand.extends_sign = slots().all(|slot| slot.wider && slot.ty.kind == Kind::Signed);
        registers.iter_mut().for_each(|register| register.bits = bits);
    }
}
