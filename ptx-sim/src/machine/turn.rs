//! One warp's turn: its groups run until each has ended, waits, or seems to spin.

use std::sync::atomic::{self, fence};

use ptx_model::decode::{Operation, Ordering, Scope};
use ptx_model::ops::{Lanes, Special, SpecialVector, lanes};

use super::context::{Active, Context};
use super::warp::{Group, Wait, Warp};
use super::{access, calls, copying, meeting};
use crate::error::{Fault, FaultKind, Outcome, fault, in_lane};
use crate::memory::window;
use crate::program::{Action, Asynchronous, Callee, Guard, Instruction, Step};
use crate::registers::{Register, Registers, Source, mask_where, with_wide_vectors};
use crate::watch::Event;

/// After this many turns that one group has used up, the others get theirs. Until then they stay where they are, so
/// that the lanes of a long loop find them at its end.
const OVERRUNS_BEFORE_SHARING: u8 = 15;

/// How long a turn may be.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    /// The backward branches and calls that are left.
    pub left: u32,
    /// Whether accesses count too, so that a turn may end between any two.
    pub counts_accesses: bool,
}

impl Budget {
    /// Takes one, if any is left.
    fn spend(&mut self) -> bool {
        self.left.checked_sub(1).map(|left| self.left = left).is_some()
    }
}

/// Why a group stops running.
enum Stop {
    /// It has caught up with another.
    CaughtUp,
    OutOfTime,
    /// It has polled, and then branched back.
    Spins,
    /// These of its lanes take a step that changes the groups.
    Diverts(u32),
}

pub(super) fn take(context: &mut Context, warp: &mut Warp, whole: Budget) -> Result<(), Fault> {
    if !warp.waiting.is_empty() {
        meeting::wake(context, warp)?;
    }
    warp.ready.iter_mut().for_each(|group| group.has_yielded = false);
    let (mut budget, is_shared) = (whole, warp.overruns == OVERRUNS_BEFORE_SHARING);
    warp.overruns %= OVERRUNS_BEFORE_SHARING;
    while let Some((mut group, next)) = warp.next_group(&context.plan.program.steps) {
        context.activity.ran = true;
        let stop = with_wide_vectors(
            #[inline(always)]
            || run(context, warp, &mut group, next, &mut budget),
        );
        match stop.map_err(|cause| context.blame(warp.id, &group, *cause))? {
            Stop::CaughtUp => warp.make_ready(group),
            Stop::Spins => warp.make_ready(Group { has_yielded: true, ..group }),
            Stop::OutOfTime if is_shared => {
                warp.make_ready(Group { has_yielded: true, ..group });
                budget = whole;
            }
            Stop::OutOfTime => {
                warp.overruns += u8::from(!warp.ready.is_empty());
                warp.make_ready(group);
                break;
            }
            Stop::Diverts(mask) if mask == group.lanes => divert(context, warp, group)?,
            Stop::Diverts(mask) => {
                let diverted = group.split_off(mask);
                warp.advance(group);
                divert(context, warp, diverted)?;
            }
        }
    }
    Ok(())
}

/// Runs a group as long as it stays whole, and stays behind the step whose order is `next`.
#[inline(always)]
fn run(context: &mut Context, warp: &mut Warp, group: &mut Group, next: u32, budget: &mut Budget) -> Outcome<Stop> {
    let steps = &context.plan.program.steps[..];
    let mut active = Active::new(context.plan, warp, group);
    loop {
        if !context.tells_steps {
            group.step += run_arithmetic(&steps[group.step..], &mut active.registers, group.lanes, next);
        }
        let step = &steps[group.step];
        if step.order >= next {
            return Ok(Stop::CaughtUp);
        }
        active.step = group.step;
        active.mask = match step.guard {
            Some(Guard { predicate, inverted: false }) => group.lanes & active.registers.predicate(predicate),
            Some(Guard { predicate, inverted: true }) => group.lanes & !active.registers.predicate(predicate),
            None => group.lanes,
        };
        if context.tells_steps {
            active.tell(context, active.mask, Event::Step(&active.registers, group.lanes))?;
        }
        match &step.action {
            _ if active.mask == 0 => {}
            Action::Compute(computation) => computation.run(&mut active.registers, active.mask),
            &Action::Special(special, target) => read_special(context, &mut active, special, target),
            &Action::Branch(target) if target > group.step && active.mask == group.lanes => {
                group.step = target;
                continue;
            }
            Action::Branch(_) | Action::BranchTable(..) | Action::Call(_) if !budget.spend() => {
                return Ok(Stop::OutOfTime);
            }
            &Action::Branch(target) if active.mask == group.lanes => {
                group.step = target;
                if std::mem::take(&mut group.has_polled) {
                    return Ok(Stop::Spins);
                }
                continue;
            }
            Action::Branch(_) | Action::BranchTable(..) | Action::Call(_) => {
                return Ok(Stop::Diverts(active.mask));
            }
            Action::Common(..) | Action::Asynchronous(..) if budget.counts_accesses && !budget.spend() => {
                return Ok(Stop::OutOfTime);
            }
            Action::Common(Operation::Load(access), instruction) => {
                access::load(context, &mut active, access, instruction)?;
                if access.ordering != Ordering::Weak {
                    group.note_poll(None);
                }
            }
            Action::Common(Operation::Store(access), instruction) => {
                access::store(context, &mut active, access, instruction)?
            }
            action => {
                if !run_in_place(context, &mut active, group, action)? {
                    return Ok(Stop::Diverts(active.mask));
                }
            }
        }
        group.step += 1;
    }
}

/// Runs the unguarded arithmetic that `steps` start with, as far as it is before the order `next`, and counts it. Most
/// steps are of that kind, and need no more of the machine than this.
#[inline(always)]
fn run_arithmetic(steps: &[Step], registers: &mut Registers, mask: u32, next: u32) -> usize {
    let computations = steps.iter().map_while(|step| match step {
        Step { guard: None, action: Action::Compute(computation), order } if *order < next => Some(computation),
        _ => None,
    });
    let mut count = 0;
    for computation in computations {
        computation.run(registers, mask);
        count += 1;
    }
    count
}

/// Runs one of the rarer steps, unless it changes the groups.
#[inline(never)]
fn run_in_place(context: &mut Context, active: &mut Active, group: &mut Group, action: &Action) -> Outcome<bool> {
    let (plan, mask, id) = (context.plan, active.mask, active.warp);
    let (target, values): (_, Lanes) = match *action {
        Action::SharedAddress(index, target) => {
            (Some(target), [window::in_block(plan.linked.shared.offsets[index].into(), id.block); 32])
        }
        Action::LocalAddress(offset, target) => (Some(target), [offset.wrapping_add(group.frame.locals as u64); 32]),
        Action::AllShared { with_reserved, to } => {
            let bytes = plan.linked.shared.static_bytes + plan.launch.geometry.dynamic_shared;
            (Some(to), [(bytes.next_multiple_of(128) + 1024 * usize::from(with_reserved)) as u64; 32])
        }
        Action::SaveStack(ref instruction) => (instruction.outputs[0], [group.frame.top as u64; 32]),
        Action::Allocate(ref instruction) | Action::RestoreStack(ref instruction) if mask == group.lanes => {
            let start = resize_stack(context, active, group, instruction)?;
            (instruction.outputs.first().copied().flatten(), [start; 32])
        }
        Action::Common(operation, ref instruction) => {
            return run_common(context, active, group, &operation, instruction);
        }
        Action::Asynchronous(Asynchronous::ClusterArrive { releases }, _) => {
            active.tell(context, mask, Event::ClusterArrive { parity: context.common.barrier.parity, releases })?;
            return context.common.barrier.arrive(id.in_cluster, mask).map(|()| true);
        }
        Action::Asynchronous(ref operation, ref instruction) if !operation.is_joint() => {
            if let Some(mbarrier) = copying::run(context, active, operation, instruction)? {
                group.note_poll(Some(mbarrier));
            }
            return Ok(true);
        }
        _ => return Ok(false),
    };
    active.registers.write(target, &values, mask);
    Ok(true)
}

fn run_common(
    context: &mut Context,
    active: &mut Active,
    group: &mut Group,
    operation: &Operation,
    instruction: &Instruction,
) -> Outcome<bool> {
    let (mask, block) = (active.mask, active.warp.block);
    let input = |index: usize| *active.registers.read(instruction.inputs[index]);
    let values = match *operation {
        Operation::Atomic(access, update) => {
            if !access::atomic(context, active, &access, &update, instruction)? {
                group.note_poll(None);
            }
            return Ok(true);
        }
        Operation::Fence(..) if !instruction.inputs.is_empty() => {
            let maps = active.addresses(instruction);
            lanes(mask).try_for_each(|lane| active.tell(context, 1 << lane, Event::AcquireMap(maps[lane] as usize)))?;
            return Ok(true);
        }
        // A cluster runs on one of the host's threads.
        Operation::Fence(ordering, scope) => {
            if scope > Scope::Cluster {
                fence(atomic::Ordering::SeqCst);
            }
            return active.tell(context, mask, Event::Fence(ordering, scope)).map(|()| true);
        }
        Operation::AsyncProxyFence => return active.tell(context, mask, Event::AsyncProxyFence).map(|()| true),
        Operation::Sleep => {
            (group.has_polled, context.activity.polled_global) = (true, true);
            return Ok(true);
        }
        Operation::Trap => {
            return in_lane(mask.trailing_zeros() as usize, fault(FaultKind::Trap, "the kernel has trapped"));
        }
        Operation::IsIn(space) => input(0).map(|address| access::is_in(context, block, space, address).into()),
        Operation::BlockOf(_) => input(0).map(|address| window::split_shared(address).0 as u64),
        Operation::MapToBlock(_) => {
            let (addresses, ranks) = (input(0), input(1));
            // As on a GPU, a rank that is too large does no harm until the address is used.
            std::array::from_fn(|lane| window::in_block(addresses[lane], (ranks[lane] as u32).min(0xff) as usize))
        }
        Operation::ActiveMask => [mask.into(); 32],
        Operation::Hint => [0; 32],
        _ => return Ok(false),
    };
    active.registers.write(instruction.outputs.first().copied().flatten(), &values, mask);
    Ok(true)
}

#[inline(always)]
fn read_special(context: &mut Context, active: &mut Active, special: Special, target: Register) {
    let (geometry, block) = (&context.plan.launch.geometry, context.common.blocks[active.warp.block].index);
    let (warp, mask) = (active.warp.in_block, active.mask);
    let mut read = |lane: usize| special.read(geometry, block, 32 * warp + lane, &mut context.common.clock);
    match special {
        Special::Component(SpecialVector::Tid, axis) => {
            active.registers.write(Some(target), &context.plan.thread_indices[warp][axis], mask);
        }
        _ if special.varies_by_lane() => active.registers.write(Some(target), &std::array::from_fn(read), mask),
        _ => active.registers.write(Some(target), &[read(0); 32], mask),
    }
}

/// `alloca`, which gives the address of the new room, or with no result `stackrestore`. A group's lanes have stacks
/// of one size, which is the largest that any of them needs.
fn resize_stack(context: &Context, active: &mut Active, group: &mut Group, instruction: &Instruction) -> Outcome<u64> {
    let largest = |source: Source| {
        lanes(group.lanes).map(|lane| active.registers.read(source)[lane].min(u32::MAX.into()) as usize).max()
    };
    let (first, alignment) =
        (largest(instruction.inputs[0]).unwrap_or(0), instruction.inputs.get(1).and_then(|&source| largest(source)));
    let start = group.frame.top.next_multiple_of(alignment.unwrap_or(0).max(8));
    let lowest = group.frame.locals + context.plan.body(group.frame.function).frame.0;
    let top = if instruction.outputs.is_empty() { first.max(lowest) } else { start + first };
    active.accessor.locals.reach(top)?;
    (group.frame.top, active.accessor.top) = (top, top);
    Ok(start as u64)
}

/// Takes a step that changes the groups, with all the lanes of `group`.
fn divert(context: &mut Context, warp: &mut Warp, mut group: Group) -> Result<(), Fault> {
    match &context.plan.program.steps[group.step].action {
        &Action::Branch(target) => jump(warp, group, target),
        Action::BranchTable(index, targets) => {
            return by_value(context, warp, group, *index, |_, _, group, index| {
                match targets.get(index as u32 as usize) {
                    Some(&target) => {
                        group.step = target;
                        Ok(())
                    }
                    None => fault(
                        FaultKind::Operands,
                        format!("the index is {}, but there are {} labels", index as u32, targets.len()),
                    ),
                }
            });
        }
        Action::Call(call) => {
            let (pointer, direct) = match call.callee {
                Callee::Direct(index) => (Source::ZERO, Some(index)),
                Callee::Indirect(pointer) => (pointer, None),
            };
            return by_value(context, warp, group, pointer, |context, warp, group, address| {
                let index = direct.unwrap_or((address.wrapping_sub(window::CODE).rotate_right(4)) as usize);
                calls::call(context, warp, group, call, index)
            });
        }
        Action::Return if calls::return_to_caller(context, warp, &mut group) => warp.make_ready(group),
        Action::Return | Action::Common(Operation::Exit, _) => return meeting::exit(context, warp, &group),
        Action::Asynchronous(Asynchronous::ClusterWait, _) => warp.waiting.push((group, Wait::Cluster)),
        // Its lanes are now a group of their own, and so can have a stack of another size.
        Action::Allocate(_) | Action::RestoreStack(_) => warp.make_ready(group),
        _ => return meeting::join(context, warp, group),
    }
    Ok(())
}

fn jump(warp: &mut Warp, mut group: Group, target: usize) {
    group.has_yielded = target <= group.step && std::mem::take(&mut group.has_polled);
    warp.make_ready(Group { step: target, ..group });
}

/// Splits a group by its lanes' values of `source`, and has `send` move each part on.
fn by_value(
    context: &mut Context,
    warp: &mut Warp,
    mut group: Group,
    source: Source,
    send: impl Fn(&mut Context, &mut Warp, &mut Group, u64) -> Outcome,
) -> Result<(), Fault> {
    let values = *warp.registers_of(context.plan.program, &group).read(source);
    while group.lanes != 0 {
        let value = values[group.first_lane()];
        let mut part = group.split_off(mask_where(&values, |other| other == value));
        send(context, warp, &mut part, value).map_err(|cause| context.blame(warp.id, &part, *cause))?;
        warp.make_ready(part);
    }
    Ok(())
}
