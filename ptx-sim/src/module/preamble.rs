//! Moves the steps that have the same results in every cluster to the start of their function.
//!
//! A kernel mostly begins by loading its parameters, and by working out addresses from those and from `%tid`. A cluster
//! takes over the registers of one that has ended, and so finds those results there already.

use ptx_model::decode::{Access, Operation, Space};

use crate::program::{Action, Body, Program};
use crate::registers::Source;

/// Reorders the first steps of `body`, which is the last in `program`, and gives the first step after its preamble.
pub(super) fn separate(program: &mut Program, body: &Body) -> usize {
    let steps = &program.steps[body.start..];
    let mut writes = vec![0_usize; body.registers];
    steps.iter().flat_map(|step| step.action.outputs()).for_each(|register| writes[register.0 as usize] += 1);
    let first_label = steps.iter().flat_map(|step| step.action.targets()).min().unwrap_or(&body.end);
    let (mut is_fixed, mut moves) = (vec![false; body.registers], Vec::new());
    // Every thread runs each of these once.
    for step in steps[..first_label - body.start].iter().take_while(|step| step.guard.is_none()) {
        let is_known = |source: &Source| source.register().is_none_or(|register| is_fixed[register.0 as usize]);
        let is_same = match &step.action {
            Action::Compute(computation) => computation.inputs().iter().all(is_known),
            Action::Special(special, _) => !special.varies_by_cluster(),
            Action::SharedAddress(..) | Action::LocalAddress(..) => true,
            Action::Common(Operation::Load(Access { space, .. }), load) => {
                *space == Space::Param && program.parameter_offset(load).is_some()
            }
            _ => break,
        };
        let lasts = is_same && step.action.outputs().all(|register| writes[register.0 as usize] == 1);
        step.action.outputs().for_each(|register| is_fixed[register.0 as usize] = lasts);
        moves.push(lasts);
    }
    move_to_front(&mut program.steps, body.start, &moves);
    move_to_front(&mut program.sites, body.start, &moves);
    body.start + moves.iter().filter(|&&moves| moves).count()
}

/// Of the items from `start` on, puts those that `moves` chooses before the others. Both keep their order.
fn move_to_front<T>(items: &mut Vec<T>, start: usize, moves: &[bool]) {
    let mut moves = moves.iter();
    let moved: Vec<T> = items.extract_if(start.., |_| moves.next() == Some(&true)).collect();
    items.splice(start..start, moved);
}
