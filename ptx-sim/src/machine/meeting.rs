//! Instructions for which lanes wait for each other: collectives, barriers and matrices.

use ptx_model::decode::{Operation, Space};
use ptx_model::ops::matrix::Squares;
use ptx_model::ops::{Collective, Lanes, lanes};

use super::context::{Active, Context};
use super::warp::{Group, Wait, Warp};
use super::{barrier, matrices};
use crate::error::{Fault, FaultKind, Outcome, fault, in_lane};
use crate::memory::{Region, Use};
use crate::program::{Action, Asynchronous, Instruction};
use crate::registers::{Source, with_wide_vectors};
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
        Action::Common(Operation::Collective(_), _) => (inputs[inputs.len() - 1], true),
        Action::Common(Operation::Barrier(_), _) => (inputs[0], false),
        _ => (Source::ZERO, false),
    };
    loop {
        let registers = warp.registers_of(context.plan.program, &group);
        let (operand, alike) = registers.alike(key, group.first_lane());
        let mask = if is_mask { operand } else { u32::MAX };
        if let Some(lane) = lanes(group.lanes & alike & !mask).next() {
            let message = format!("its own lane, {lane}, is missing from the mask {mask:#010x}");
            let cause = in_lane::<()>(lane, fault(FaultKind::Operands, message));
            return cause.map_err(|cause| context.blame(warp.id, &group, *cause));
        }
        if group.lanes & !alike != 0 {
            warp.waiting.push((group.split_off(alike), Wait::Lanes { mask, operand }));
        } else if group.lanes == mask & warp.running && warp.waiting.is_empty() {
            return meet(context, warp, [group]);
        } else {
            warp.waiting.push((group, Wait::Lanes { mask, operand }));
            return convene(context, warp);
        }
    }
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
        meet(context, warp, groups)?;
    }
    Ok(())
}

/// Runs the instruction that these groups have met at. They then go on, or wait for other warps.
#[inline(always)]
fn meet(
    context: &mut Context,
    warp: &mut Warp,
    groups: impl AsRef<[Group]> + IntoIterator<Item = Group>,
) -> Result<(), Fault> {
    let all = groups.as_ref();
    let outcome = match *action(context, &all[0]) {
        Action::Common(Operation::Barrier(barrier), _) => barrier::arrive(context, warp, all, barrier),
        _ => perform(context, warp, all),
    };
    match outcome.map_err(|cause| context.blame(warp.id, &all[0], *cause))? {
        Some(wait) => groups.into_iter().for_each(|group| warp.waiting.push((group, wait))),
        None => groups.into_iter().for_each(|group| warp.advance(group)),
    }
    Ok(())
}

/// Runs a collective or an instruction on matrices, and gives what its lanes must then wait for.
fn perform(context: &mut Context, warp: &mut Warp, groups: &[Group]) -> Outcome<Option<Wait>> {
    let (action, first) = (action(context, &groups[0]), instruction(context, &groups[0]));
    let (members, mut inputs) = (Group::lanes_of(groups), gather(context, warp, groups));
    if members != u32::MAX && !matches!(action, Action::Common(Operation::Collective(_), _)) {
        let count = members.count_ones();
        return fault(
            FaultKind::Operands,
            format!("it needs all 32 lanes of its warp, which has {count} threads left"),
        );
    }
    let (id, mut wait) = (warp.id, None);
    let active = &mut Active::new(context.plan, warp, &groups[0]);
    // Of the collectives, only `bar.warp.sync` orders memory.
    let orders = match *action {
        Action::Common(Operation::Collective(collective), _) => collective == Collective::Sync,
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
        Action::Common(Operation::Mma(mma), _) => with_wide_vectors(
            #[inline(always)]
            || mma.apply(&inputs),
        ),
        Action::Common(Operation::LoadMatrix(space, squares) | Operation::StoreMatrix(space, squares), _) => {
            matrices::move_squares(context, active, space, squares, &inputs)?
        }
        Action::Common(Operation::MoveMatrix, _) => vec![Squares::transpose(&inputs[0])],
        Action::Asynchronous(Asynchronous::Wmma(transfer), _) => {
            matrices::move_fragment(context, active, &transfer, &inputs, first.outputs.len())?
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
    let mut registers = warp.registers_of(context.plan.program, group);
    instruction(context, group)
        .outputs
        .iter()
        .zip(outputs)
        .for_each(|(&target, values)| registers.write(target, values, group.lanes));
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
        barrier::leave(context, warp.id);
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
            (Wait::Barrier(_), Action::Common(Operation::Barrier(barrier), _), Some(votes)) if barrier.votes() => {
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
