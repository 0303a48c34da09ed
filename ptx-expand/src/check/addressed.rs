//! Finds the variables and the pointers of a block whose meeting would show. Only their addresses can tell if they do.

use std::collections::BTreeMap;

use itertools::Itertools;
use ptx_isa::Role;

use super::bind::Group;
use super::path::Key;
use super::timing::Timing;
use crate::block::{Addressed, Argument, Block, Target, Value};
use crate::rust_types::Class;

/// `groups` are in the order of the block's operands.
pub(super) fn find(block: &Block, groups: &[Group<'_>]) -> Addressed {
    let (mut variables, mut targets, mut addresses) = (Vec::new(), Vec::new(), BTreeMap::<_, Timing>::new());
    for (operand, group) in groups.iter().enumerate() {
        let (expression, timing) = (group.expression(), group.timing);
        let is_plain = expression.expr.place.name().is_some() && !expression.expr.has_call;
        match group.path.steps.iter().positions(|key| *key == Key::Deref).collect_vec()[..] {
            [] if is_plain && (expression.steps == 0 || expression.expr.place.item_name().is_none()) => {
                variables.push((expression.prefix(expression.steps), timing));
            }
            [last] if is_plain && last + 1 == expression.steps => {
                targets.push((Target::Place(expression.prefix(expression.steps)), timing));
            }
            _ => {}
        }
        let pointers = group.uses.iter().filter(|it| matches!(it.slot.class, Class::Pointer | Class::MutPointer));
        for pointer in pointers.filter(|_| timing.first_write.is_none()) {
            let instruction = block.accesses[pointer.access].instruction;
            if let Some(Argument::Address { offset: Value::Integer(offset), .. }) =
                block.instructions[instruction].arguments.get(pointer.position.number - 1)
            {
                // A store needs a variable's earlier write to be there as much as a load does.
                let role = if pointer.slot.is_written_through() { Role::InOut } else { Role::In };
                let known = addresses.entry((operand, *offset as isize)).or_default();
                *known = known.merged(Timing::of(instruction, role, timing.has_loop));
            }
        }
    }
    targets
        .extend(addresses.into_iter().map(|((operand, offset), timing)| (Target::Address { operand, offset }, timing)));
    let all_targets = targets.iter().fold(Timing::default(), |all, (_, timing)| all.merged(*timing));
    let variables = meeting(variables, all_targets);
    let all_variables = variables.iter().fold(Timing::default(), |all, (_, timing)| all.merged(*timing));
    Addressed { variables: intervals(variables), targets: intervals(meeting(targets, all_variables)) }
}

fn meeting<T>(mut all: Vec<(T, Timing)>, others: Timing) -> Vec<(T, Timing)> {
    all.retain(|(_, timing)| timing.precedes_read(others) || others.precedes_read(*timing));
    all
}

fn intervals<T>(all: Vec<(T, Timing)>) -> Vec<(T, [usize; 2])> {
    let interval = |timing: Timing| match timing.has_loop {
        true => [timing.first_write.map_or(usize::MAX, |_| 0), timing.last_read.map_or(0, |_| usize::MAX)],
        false => [timing.first_write.unwrap_or(usize::MAX), timing.last_read.unwrap_or(0)],
    };
    all.into_iter().map(|(subject, timing)| (subject, interval(timing))).collect()
}
