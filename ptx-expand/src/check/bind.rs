//! Turns the uses of Rust places and values into operands, each with its registers.
//!
//! Operands are read before the block and written after it. Whatever would make that surprising is an error here.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use ptx_isa::{Gather, Kind, Role};

use super::path::{Path, Relation};
use super::resolve::RustItem;
use super::scope::SameNames;
use crate::RustSlot;
use crate::block::{Block, Expression, Position, Register, RustOperand, TypeCheck};
use crate::error::{Error, Range};
use crate::syntax::Name;

pub(super) struct RustUse {
    pub access: usize,
    pub expression: Expression,
    pub item: Rc<RustItem>,
    pub slot: RustSlot,
    pub position: Position,
}

/// The uses that are one operand.
struct Group<'a> {
    uses: Vec<&'a RustUse>,
    path: Path,
    /// The index of the first instruction that writes it, and of the last that uses it.
    first_write: Option<usize>,
    last_use: usize,
}

impl Group<'_> {
    fn expression(&self) -> &Expression {
        &self.uses[0].expression
    }

    fn range(&self) -> Range {
        self.expression().term.range
    }

    fn context(&self) -> Option<u32> {
        self.expression().term.place.name().and_then(|name| name.context)
    }
}

pub(super) fn bind(block: &mut Block, uses: &[RustUse], same_names: &mut SameNames) -> Vec<Error> {
    // One spelling from two macros is two variables, unless it matters which. Then it is one, and rustc must confirm it.
    let mut merged = HashSet::new();
    let (groups, errors) = loop {
        let groups = group(block, uses, &merged);
        let mut audit = Audit { has_loop: block.has_loop(), merged: &merged, to_merge: Vec::new(), errors: Vec::new() };
        audit.run(&groups);
        let Audit { to_merge, errors, .. } = audit;
        if to_merge.is_empty() {
            break (groups, errors);
        }
        merged.extend(to_merge);
    };
    for group in groups {
        let names = |rust_use: &RustUse| -> Vec<Name> {
            let mentioned = rust_use.item.mentions.iter().map(|mention| &mention.0);
            rust_use.expression.term.place.name().into_iter().chain(mentioned).cloned().gather()
        };
        for later in group.uses.iter().filter(|later| !Rc::ptr_eq(&later.expression.term, &group.expression().term)) {
            for (a, b) in names(group.uses[0]).iter().zip(&names(later)) {
                if a.text == b.text {
                    same_names.assume(a, b);
                }
            }
        }
        add_operand(block, &group);
    }
    errors
}

fn group<'a>(block: &Block, uses: &'a [RustUse], merged: &HashSet<String>) -> Vec<Group<'a>> {
    let (mut groups, mut indices) = (Vec::new(), HashMap::new());
    for rust_use in uses {
        let Expression { term, signed, steps, .. } = &rust_use.expression;
        let Path { root, steps: keys } = &rust_use.item.path;
        let context = term.place.name().and_then(|name| name.context).filter(|_| !merged.contains(root));
        let evaluation = term.has_call.then_some(rust_use.access);
        let index = *indices
            .entry((root, &keys[..*steps], context, *signed, rust_use.slot.len, evaluation))
            .or_insert_with(|| {
                let path = Path { root: root.clone(), steps: keys[..*steps].to_vec() };
                groups.push(Group { uses: Vec::new(), path, first_write: None, last_use: 0 });
                groups.len() - 1
            });
        let (group, access) = (&mut groups[index], &block.accesses[rust_use.access]);
        group.uses.push(rust_use);
        group.last_use = access.instruction;
        if access.role != Role::In {
            group.first_write.get_or_insert(access.instruction);
        }
    }
    groups
}

/// Looks for operands that interfere with each other.
struct Audit<'a> {
    has_loop: bool,
    merged: &'a HashSet<String>,
    to_merge: Vec<String>,
    errors: Vec<Error>,
}

impl Audit<'_> {
    fn run(&mut self, groups: &[Group<'_>]) {
        // Groups of one root and one outline are distinct, which spares comparing every element of an array with every other.
        let mut by_root: HashMap<&str, Vec<Vec<&Group<'_>>>> = HashMap::new();
        let mut classes = HashMap::new();
        let mut reported = HashSet::new();
        for (index, group) in groups.iter().enumerate() {
            let Expression { term, signed, .. } = group.expression();
            let kinds = by_root.entry(&group.path.root).or_default();
            let outline = (
                &group.path.root,
                group.path.outline(),
                group.context(),
                *signed,
                group.uses[0].slot.len,
                term.has_call.then_some(index),
            );
            let own = *classes.entry(outline).or_insert_with(|| {
                kinds.push(Vec::new());
                kinds.len() - 1
            });
            let mut others = kinds[..own].iter().chain(&kinds[own + 1..]).flatten();
            if !reported.contains(&group.path.root)
                && let Some(error) = others.find_map(|earlier| self.conflict(earlier, group))
            {
                reported.insert(group.path.root.clone());
                self.errors.push(error);
            }
            kinds[own].push(group);
        }
        for group in groups {
            for (name, path) in &group.uses[0].item.mentions {
                let mut written = by_root.get(path.root.as_str()).map_or(&[][..], Vec::as_slice).iter().flatten();
                if !reported.contains(&path.root)
                    && let Some(error) = written.find_map(|written| self.stale(written, group, name, path))
                {
                    reported.insert(path.root.clone());
                    self.errors.push(error);
                }
            }
        }
    }

    /// Whether `reader` is used after `writer` has been written.
    fn follows(&self, writer: &Group<'_>, reader: &Group<'_>) -> bool {
        writer.first_write.is_some_and(|write| self.has_loop || write < reader.last_use)
    }

    fn conflict(&mut self, earlier: &Group<'_>, later: &Group<'_>) -> Option<Error> {
        let directed =
            [(earlier, later), (later, earlier)].into_iter().filter(|(writer, _)| writer.first_write.is_some());
        let relation = directed
            .map(|(writer, other)| writer.path.affects(&other.path))
            .find(|relation| *relation != Relation::Distinct)?;
        let both_written = earlier.first_write.is_some() && later.first_write.is_some();
        let order_shows = both_written || self.follows(earlier, later) || self.follows(later, earlier);
        let root = &later.path.root;
        if earlier.context() != later.context() && !self.merged.contains(root) {
            self.to_merge.extend(order_shows.then(|| root.clone()));
            return None;
        }
        let is_value = |group: &Group<'_>| group.expression().signed || group.expression().term.has_call;
        let message = match relation {
            _ if (is_value(earlier) || is_value(later)) && !order_shows => return None,
            Relation::Overlapping if earlier.path == later.path && (is_value(earlier) || is_value(later)) => {
                "Rust evaluates this apart from its other use, so one wouldn't see what the block writes to the other; copy it to a variable first"
            }
            _ if earlier.path.follows(&later.path) || later.path.follows(&earlier.path) => {
                "the block writes a pointer, but Rust follows it before the block starts; copy the pointer to another variable, or split the block"
            }
            Relation::Unknown => {
                "this may or may not be the same element as an earlier operand, and the block writes one of them; copy one to a variable first"
            }
            _ => {
                "this overlaps an earlier operand, and the block writes one of them; use the whole or its parts, not both"
            }
        };
        Some(Error::new(later.range(), message))
    }

    /// An error if `reader` computes with the old value of something that the block writes.
    fn stale(&self, writer: &Group<'_>, reader: &Group<'_>, name: &Name, path: &Path) -> Option<Error> {
        let picks_a_place = reader.expression().is_place() && writer.context() == name.context;
        let is_stale = writer.first_write.is_some() && (picks_a_place || self.follows(writer, reader));
        (is_stale && writer.path.affects(path) != Relation::Distinct).then(|| {
            let text = &name.text;
            Error::new(name.range, format!("the block writes `{text}`, but this Rust expression is evaluated before the block; copy `{text}` to another variable, or split the block"))
        })
    }
}

fn add_operand(block: &mut Block, group: &Group<'_>) {
    let (register, len) = (block.registers.len(), group.uses[0].slot.len);
    for _ in 0..len.unwrap_or(1) {
        block.registers.push(Register { bits: 0, name: None, needs_initial_value: false });
    }
    let mut checks: Vec<TypeCheck> = Vec::new();
    for rust_use in &group.uses {
        block.accesses[rust_use.access].register = register;
        if !checks.iter().any(|check| check.slot.marker == rust_use.slot.marker) {
            checks.push(TypeCheck {
                slot: rust_use.slot.clone(),
                position: rust_use.position.clone(),
                range: rust_use.expression.term.range,
            });
        }
    }
    // An error about assigning belongs on a use that writes.
    let writer = group.uses.iter().find(|rust_use| block.accesses[rust_use.access].role != Role::In);
    let expression = writer.unwrap_or(&group.uses[0]).expression.clone();
    block.operands.push(RustOperand {
        expression,
        register,
        len,
        is_read: true,
        is_written: writer.is_some(),
        extends_sign: false,
        checks: checks.into_iter().ranked(|check| check.slot.looseness()),
    });
}

/// Picks each operand's direction and register width, once the flow of values is known.
pub(super) fn choose_registers(block: &mut Block) {
    for operand in &mut block.operands {
        let registers = &mut block.registers[operand.register..][..operand.len.unwrap_or(1)];
        operand.is_read = !operand.is_written || registers.iter().any(|register| register.needs_initial_value);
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
