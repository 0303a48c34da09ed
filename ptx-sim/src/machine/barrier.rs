//! A block's barriers, at which whole warps arrive.

use ptx_model::decode::{Barrier, BarrierKind};
use ptx_model::ops::{Arrival, lanes};

use super::context::Context;
use super::warp::{Group, Wait, Warp, WarpId};
use crate::error::{FaultKind, Outcome, fault};
use crate::watch::{Actor, Event};

/// Has a warp arrive, whose lanes are all in `groups`. It gives what they must then wait for.
pub(super) fn arrive(
    context: &mut Context,
    warp: &mut Warp,
    groups: &[Group],
    barrier: Barrier,
) -> Outcome<Option<Wait>> {
    let (program, members) = (context.plan.program, Group::lanes_of(groups));
    let (inputs, undefined) =
        (|group: &Group| program.steps[group.step].action.inputs(), |reason| fault(FaultKind::Operands, reason));
    let lowest = groups.iter().min_by_key(|group| group.first_lane()).expect("some lanes arrive");
    let registers = warp.registers_of(program, lowest);
    let operand = |index: usize| inputs(lowest).get(index).map_or(0, |&it| registers.read(it)[lowest.first_lane()]);
    let (id, expected) = barrier.target(operand(0), operand(1)).or_else(undefined)?;
    let votes = barrier.votes().then(|| {
        let ayes = groups.iter().fold(0, |ayes, group| {
            let vote = *inputs(group).last().expect("it has a vote");
            ayes | group.lanes & warp.registers_of(program, group).predicate(vote)
        });
        [members & !ayes, ayes].map(|mask| mask.count_ones() as usize)
    });
    let arrival = Arrival { warp: warp.id.in_block, expected, waits: barrier.kind != BarrierKind::Arrive, votes };
    let added = context.common.blocks[warp.id.block].barriers[id].add(arrival, context.plan.warps_per_block);
    added.or_else(|reason| fault(FaultKind::Operands, reason))?;
    let actor = Actor { lanes: members, ..context.actor(warp.id, &groups[0]) };
    // Lanes that wait learn of each other when the barrier opens.
    if !arrival.waits {
        context.tell(actor, Event::Meet)?;
    }
    context.tell(actor, Event::BarrierArrive(id))?;
    open(context, warp.id, id);
    Ok(arrival.waits.then_some(Wait::Barrier(id)))
}

/// Goes on without a warp that has ended.
pub(super) fn leave(context: &mut Context, warp: WarpId) {
    let block = &mut context.common.blocks[warp.block];
    block.running &= !(1 << warp.in_block);
    if block.barriers.iter().any(|barrier| barrier.arrived != 0) {
        (0..block.barriers.len()).for_each(|id| open(context, warp, id));
    }
}

/// Opens a barrier of the warp's block, if it waits for no other warp.
#[inline]
fn open(context: &mut Context, warp: WarpId, id: usize) {
    let block = &mut context.common.blocks[warp.block];
    let is_short = (block.barriers[id].arrived.count_ones() as usize) < block.barriers[id].expected;
    if let Some(opened) = block.barriers[id].open(block.running, context.plan.warps_per_block) {
        lanes(opened.waiting).for_each(|warp| block.opened[warp] = Some(opened.votes));
        context.mention(warp, &Group::default(), Event::BarrierOpen { id, waiting: opened.waiting, is_short });
    }
}
