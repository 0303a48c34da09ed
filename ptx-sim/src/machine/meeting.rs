//! Instructions for which lanes wait for each other: collectives, barriers and matrices.

use ptx_model::decode::{Barrier, BarrierKind, Operation, Space};
use ptx_model::ops::matrix::Squares;
use ptx_model::ops::{Arrival, Collective, Lanes, lanes};

use super::access;
use super::context::{Active, Context};
use super::warp::{Group, Wait, Warp, WarpId};
use crate::error::{Fault, FaultKind, Outcome, fault, in_lane};
use crate::memory::{Region, Use};
use crate::program::{Action, Asynchronous, Instruction};
use crate::registers::{Registers, mask_where, with_wide_vectors};
use crate::watch::{Actor, Event, ProductRead};

fn action<'a>(context: &Context<'a>, group: &Group) -> &'a Action {
    &context.plan.program.steps[group.step].action
}

fn instruction<'a>(context: &Context<'a>, group: &Group) -> &'a Instruction {
    match action(context, group) {
        Action::Common(_, instruction) | Action::Asynchronous(_, instruction) => instruction,
        _ => unreachable!("lanes meet only at those"),
    }
}

/// Has a group wait at its step for the lanes that must come too.
pub(super) fn join(context: &mut Context, warp: &mut Warp, mut group: Group) -> Result<(), Fault> {
    let inputs = &instruction(context, &group).inputs;
    let (key, is_mask) = match action(context, &group) {
        Action::Common(Operation::Collective(_), _) => (inputs.last(), true),
        Action::Common(Operation::Barrier(_), _) => (inputs.first(), false),
        _ => (None, false),
    };
    let keys = key.map_or([0; 32], |&source| *Active::new(context.plan, warp, &group).registers.read(source));
    while group.lanes != 0 {
        let operand = keys[group.first_lane()] as u32;
        let (same, mask) =
            (group.split_off(mask_where(&keys, |key| key as u32 == operand)), if is_mask { operand } else { u32::MAX });
        if let Some(lane) = lanes(same.lanes & !mask).next() {
            let cause = in_lane::<()>(
                lane,
                fault(FaultKind::Operands, format!("its own lane, {lane}, is missing from the mask {mask:#010x}")),
            );
            return cause.map_err(|cause| context.blame(warp.id, &same, *cause));
        }
        warp.waiting.push((same, Wait::Lanes { mask, operand }));
    }
    convene(context, warp)
}

/// Whether two groups are at instructions that can be run together.
fn can_meet(context: &Context, first: &Group, second: &Group) -> bool {
    match (action(context, first), action(context, second)) {
        _ if first.step == second.step => true,
        (Action::Common(Operation::Collective(a), _), Action::Common(Operation::Collective(b), _)) => a == b,
        // PTX leaves it undefined for an aligned barrier, but a GPU goes on.
        (Action::Common(Operation::Barrier(a), _), Action::Common(Operation::Barrier(b), _)) => {
            a == b && !(a.aligned && context.plan.launch.checks)
        }
        _ => false,
    }
}

/// Runs each instruction that all its lanes have come to.
pub(super) fn convene(context: &mut Context, warp: &mut Warp) -> Result<(), Fault> {
    let mut index = 0;
    while let Some((first, wait)) = warp.waiting.get(index) {
        let belongs = |(other, theirs): &(Group, Wait)| theirs == wait && can_meet(context, first, other);
        let places = warp.waiting.iter().enumerate().filter(|(_, other)| belongs(other));
        let (places, present) =
            places.fold((0_u32, 0), |(places, present), (place, other)| (places | 1 << place, present | other.0.lanes));
        if !matches!(*wait, Wait::Lanes { mask, .. } if present == mask & warp.running) {
            index += 1;
            continue;
        }
        let mut place = 0..;
        let taken = warp.waiting.extract_if(.., |_| place.next().is_some_and(|place| places >> place & 1 == 1));
        let groups: Vec<Group> = taken.map(|(group, _)| group).collect();
        match perform(context, warp, &groups, present) {
            Ok(Some(wait)) => warp.waiting.extend(groups.into_iter().map(|group| (group, wait))),
            Ok(None) => groups.into_iter().for_each(|group| warp.advance(group)),
            Err(cause) => return Err(context.blame(warp.id, &groups[0], *cause)),
        }
    }
    Ok(())
}

/// Runs the instruction that these groups have met at, and gives what they must then wait for.
fn perform(context: &mut Context, warp: &mut Warp, groups: &[Group], members: u32) -> Outcome<Option<Wait>> {
    let (action, first) = (action(context, &groups[0]), instruction(context, &groups[0]));
    let mut inputs = gather(context, warp, groups);
    if members != u32::MAX && !matches!(action, Action::Common(Operation::Collective(_) | Operation::Barrier(_), _)) {
        let count = members.count_ones();
        return fault(
            FaultKind::Operands,
            format!("it needs all 32 lanes of its warp, which has {count} threads left"),
        );
    }
    let (id, mut wait) = (warp.id, None);
    let active = &mut Active::new(context.plan, warp, &groups[0]);
    // Of the collectives, only `bar.warp.sync` orders memory. A block's barrier passes on more than a meeting does.
    let orders = match *action {
        Action::Common(Operation::Collective(collective), _) => collective == Collective::Sync,
        Action::Common(Operation::Barrier(barrier), _) => barrier.kind == BarrierKind::Arrive,
        _ => true,
    };
    if orders {
        active.tell(context, members, Event::Meet)?;
    }
    if context.watcher.is_some()
        && let Action::Common(Operation::Collective(_) | Operation::Mma(_) | Operation::MoveMatrix, _) = action
    {
        let actors: Vec<Actor> = groups.iter().map(|group| context.actor(id, group)).collect();
        active.tell(context, members, Event::Joint(&actors, &inputs))?;
    }
    let tensor_cores = &mut context.common.blocks[id.block].tensor_cores;
    let outputs = match *action {
        Action::Common(Operation::Collective(collective), _) => collective.apply(members, &inputs).into(),
        Action::Common(Operation::Barrier(barrier), _) => return arrive(context, active, barrier, members, &inputs),
        Action::Common(Operation::Mma(mma), _) => with_wide_vectors(
            #[inline(always)]
            || mma.apply(&inputs),
        ),
        Action::Common(Operation::LoadMatrix(space, squares) | Operation::StoreMatrix(space, squares), _) => {
            access::move_squares(context, active, space, squares, &inputs)?
        }
        Action::Common(Operation::MoveMatrix, _) => vec![Squares::transpose(&inputs[0])],
        Action::Asynchronous(Asynchronous::Wmma(transfer), _) => {
            access::move_fragment(context, active, &transfer, &inputs, first.outputs.len())?
        }
        Action::Asynchronous(Asynchronous::Wgmma(wgmma), _) => {
            let outputs = tensor_cores.issue(id.in_block, wgmma, std::mem::take(&mut inputs), first.outputs.len());
            (wait, context.activity.progressed) = (tensor_cores.end_of_excess(id.in_block).map(Wait::Warpgroup), true);
            active.tell(context, members, Event::IssueProduct)?;
            outputs
        }
        Action::Asynchronous(Asynchronous::CommitWgmma, _) => {
            tensor_cores.commit(id.in_block);
            Vec::new()
        }
        Action::Asynchronous(Asynchronous::WaitForWgmma, _) => {
            return Ok(Some(Wait::Warpgroup(tensor_cores.end_of_wait(id.in_block, inputs[0][0] as usize))));
        }
        _ => Vec::new(),
    };
    if orders {
        active.tell(context, members, Event::Meet)?;
    }
    groups.iter().for_each(|group| scatter(context, warp, group, &outputs));
    Ok(wait)
}

/// Each input in all the groups' lanes.
fn gather(context: &Context, warp: &mut Warp, groups: &[Group]) -> Vec<Lanes> {
    let mut inputs: Vec<Lanes> = Vec::new();
    for group in groups {
        let (instruction, active) = (instruction(context, group), Active::new(context.plan, warp, group));
        let values = instruction.inputs.iter().enumerate().map(|(index, &source)| match index {
            0 => active.addresses(instruction),
            _ => *active.registers.read(source),
        });
        if inputs.is_empty() {
            inputs.extend(values);
        } else {
            inputs
                .iter_mut()
                .zip(values)
                .for_each(|(all, own)| lanes(group.lanes).for_each(|lane| all[lane] = own[lane]));
        }
    }
    inputs
}

fn scatter(context: &Context, warp: &mut Warp, group: &Group, outputs: &[Lanes]) {
    let registers: &mut Registers = &mut Active::new(context.plan, warp, group).registers;
    instruction(context, group)
        .outputs
        .iter()
        .zip(outputs)
        .for_each(|(&target, values)| registers.write(target, values, group.lanes));
}

fn arrive(
    context: &mut Context,
    active: &Active,
    barrier: Barrier,
    members: u32,
    inputs: &[Lanes],
) -> Outcome<Option<Wait>> {
    let (lane, undefined) = (members.trailing_zeros() as usize, |reason| fault(FaultKind::Operands, reason));
    let (id, expected) =
        barrier.target(inputs[0][lane], inputs.get(1).map_or(0, |threads| threads[lane])).or_else(undefined)?;
    let votes = barrier.votes().then(|| {
        let ayes = mask_where(&inputs[inputs.len() - 1], |vote| vote & 1 == 1);
        [members & !ayes, members & ayes].map(|mask| mask.count_ones() as usize)
    });
    let arrival = Arrival { warp: active.warp.in_block, expected, waits: barrier.kind != BarrierKind::Arrive, votes };
    let added = context.common.blocks[active.warp.block].barriers[id].add(arrival, context.plan.warps_per_block);
    added.or_else(|reason| fault(FaultKind::Operands, reason))?;
    active.tell(context, members, Event::BarrierArrive(id))?;
    open_barrier(context, active.warp, id);
    Ok(arrival.waits.then_some(Wait::Barrier(id)))
}

fn open_barrier(context: &mut Context, warp: WarpId, id: usize) {
    let block = &mut context.common.blocks[warp.block];
    let is_short = (block.barriers[id].arrived.count_ones() as usize) < block.barriers[id].expected;
    if let Some(opened) = block.barriers[id].open(block.running, context.plan.warps_per_block) {
        lanes(opened.waiting).for_each(|warp| block.opened[warp] = Some(opened.votes));
        context.mention(warp, &Group::default(), Event::BarrierOpen { id, waiting: opened.waiting, is_short });
    }
}

/// Ends some lanes, so that nothing waits for them any more.
pub(super) fn exit(context: &mut Context, warp: &mut Warp, group: &Group) -> Result<(), Fault> {
    let mask = group.lanes;
    warp.running &= !mask;
    context.mention(warp.id, group, Event::Exit);
    if context.plan.blocks_per_cluster > 1 {
        let barrier = &context.common.barrier;
        let absent = Group { lanes: barrier.absent(warp.id.in_cluster, mask), ..Group::default() };
        context.mention(warp.id, &absent, Event::ClusterArrive { parity: barrier.parity, releases: false });
    }
    context.activity.progressed = true;
    context.common.barrier.leave(warp.id.in_cluster, mask);
    if warp.running == 0 {
        context.common.blocks[warp.id.block].running &= !(1 << warp.id.in_block);
        (0..16).for_each(|id| open_barrier(context, warp.id, id));
    }
    convene(context, warp)
}

/// Lets the groups go on whose wait for other warps is over.
pub(super) fn wake(context: &mut Context, warp: &mut Warp) -> Result<(), Fault> {
    let id = warp.id;
    let opened = context.common.blocks[id.block].opened[id.in_block].take();
    let mut products_end = None;
    for index in (0..warp.waiting.len()).rev() {
        let ((group, wait), block) = (&warp.waiting[index], &context.common.blocks[id.block]);
        let is_over = match *wait {
            Wait::Lanes { .. } => false,
            Wait::Barrier(_) => opened.is_some(),
            Wait::Cluster => context.common.barrier.try_wait(id.in_cluster, group.lanes),
            Wait::Warpgroup(end) => block.tensor_cores.straggler(id.in_block, end, block.running).is_none(),
        };
        if !is_over {
            continue;
        }
        let (group, wait) = warp.waiting.swap_remove(index);
        match (wait, action(context, &group), opened) {
            (Wait::Barrier(_), Action::Common(Operation::Barrier(barrier), _), Some(votes)) => {
                scatter(context, warp, &group, &[[barrier.result(votes); 32]]);
            }
            (Wait::Cluster, ..) => context.mention(id, &group, Event::ClusterPass(context.common.barrier.parity)),
            (Wait::Warpgroup(end), ..) => {
                finish_products(context, warp, &group, end).map_err(|cause| context.blame(id, &group, *cause))?;
                products_end = Some(end);
            }
            _ => {}
        }
        warp.advance(group);
    }
    if let Some(end) = products_end {
        context.common.blocks[id.block].tensor_cores.retire(id.in_block, end);
    }
    Ok(())
}

/// Computes the warpgroup's first `end` products, and puts their results into the registers that wait for them.
fn finish_products(context: &mut Context, warp: &mut Warp, group: &Group, end: usize) -> Outcome {
    let (Context { plan, memory, common, watcher, .. }, id, mut reads) = (&mut *context, warp.id, Vec::new());
    let (tensor_cores, mut active) = (&mut common.blocks[id.block].tensor_cores, Active::new(plan, warp, group));
    let mut last: Option<Region> = None;
    let computed = tensor_cores.compute(id.in_block, end, |number, operand, address| {
        let region = match last {
            Some(region) if region.holds(address, 16, 16) => region,
            _ => *last.insert(memory.region(&mut active.accessor, Space::Shared, address, 16, 16, Use::Read)?),
        };
        reads.extend(watcher.is_some().then(|| ProductRead {
            number,
            operand,
            address: region.pointer(address, 0).addr(),
        }));
        // SAFETY: the region holds these aligned bytes.
        Ok(unsafe { region.pointer(address, 0).cast::<u128>().read() })
    });
    computed.map_err(|mut cause| {
        cause.message += ", by a `wgmma` that is waited for here";
        cause
    })?;
    for frame in group.callers.iter().map(|(_, frame)| frame).chain([&group.frame]) {
        for register in &plan.body(frame.function).words {
            tensor_cores.deliver(id.in_block, end, &mut warp.registers[frame.registers.0 + register.0 as usize]);
        }
    }
    context.tell(context.actor(id, group), Event::FinishProducts { end, reads: &reads })
}
