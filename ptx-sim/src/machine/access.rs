//! Loads, stores and atomics, and questions about addresses.

use ptx_model::decode::{Access, Ordering, Space};
use ptx_model::host;
use ptx_model::ops::{Update, lanes};

use super::context::{Active, Context};
use super::reach::{Reach, by_region};
use crate::error::{FaultKind, Outcome, fault};
use crate::memory::{Use, window};
use crate::program::Instruction;
use crate::registers::with_wide_vectors;
use crate::watch::{Accesses, Event, Manner, Touches};

/// Tells the watcher of the accesses that are about to be made. A store has its instruction.
#[inline(never)]
fn watch(
    context: &mut Context,
    active: &Active,
    reach: &Reach,
    access: &Access,
    manner: Manner,
    store: Option<&Instruction>,
) -> Outcome {
    let (&Reach { region, mask, .. }, space, mut touches) = (reach, reach.region.space, Touches::new());
    if matches!(space, Space::Const | Space::Param) {
        return Ok(());
    }
    reach.list(access.bytes(), &mut touches);
    let is_same = |lane: usize| {
        store.is_some_and(|store| {
            // The lanes store in order.
            let before =
                lanes(mask & ((1 << lane) - 1)).filter(|&other| reach.pointer(other) == reach.pointer(lane)).last();
            // SAFETY: the region holds the access.
            unsafe { !changes(active, access, store, reach.pointer(lane), lane, before) }
        })
    };
    let &Access { ordering, scope, .. } = access;
    let allocation = (space != Space::Local).then(|| region.allocation());
    let accesses = Accesses { manner, ordering, scope, space, allocation, touches: &touches, is_same: &is_same };
    active.tell(context, mask, Event::Access(&accesses))
}

/// The word with this index that a lane stores, unless it is `_`.
#[inline(always)]
fn stored(active: &Active, store: &Instruction, index: usize, lane: usize) -> Option<u64> {
    (store.sinks >> (1 + index) & 1 == 0).then(|| active.registers.read(store.inputs[1 + index])[lane % 32])
}

/// Whether a lane stores other bits than are at `pointer`, or than the lane `before` stores there.
///
/// # Safety
///
/// The pointer must be valid for the access.
unsafe fn changes(
    active: &Active,
    access: &Access,
    store: &Instruction,
    pointer: *mut u8,
    lane: usize,
    before: Option<usize>,
) -> bool {
    let (ty, mut differs) = (access.word(), false);
    let compare = |index: usize, in_memory: u64| {
        let old = before.and_then(|before| stored(active, store, index, before)).unwrap_or(in_memory);
        differs |= stored(active, store, index, lane).is_some_and(|new| ty.cut(new ^ old) != 0);
    };
    // SAFETY: the caller vouches for it.
    unsafe { host::load(pointer, &Access { ordering: Ordering::Weak, ..*access }, compare) };
    differs
}

#[inline(never)]
pub(super) fn load(context: &mut Context, active: &mut Active, access: &Access, instruction: &Instruction) -> Outcome {
    by_region(
        context,
        active,
        (instruction, access, Use::Read),
        #[inline(always)]
        |context, active, reach| {
            if context.watcher.is_some() {
                watch(context, active, reach, access, Manner::Load, None)?;
            }
            let (registers, outputs) = (&mut active.registers, &instruction.outputs);
            context.activity.polled_global |= access.ordering != Ordering::Weak && reach.region.space == Space::Global;
            if reach.is_uniform {
                let put =
                    |index: usize, word| with_wide_vectors(|| registers.write(outputs[index], &[word; 32], reach.mask));
                // SAFETY: the region holds the access.
                unsafe { host::load(reach.first, access, put) };
            } else if access.ordering == Ordering::Weak {
                // Nothing orders the words of a weak load, so each is loaded in all lanes at once.
                for (index, &target) in outputs.iter().enumerate() {
                    let Some(words) = registers.get_mut(target) else { continue };
                    // SAFETY: the region holds each lane's access.
                    reach.for_each_word(
                        access,
                        index,
                        #[inline(always)]
                        |lane, word, size| words[lane] = unsafe { host::read(word, size) },
                    );
                    if access.signed {
                        lanes(reach.mask).for_each(|lane| words[lane] = access.word().extend(words[lane]));
                    }
                }
            } else {
                for lane in lanes(reach.mask) {
                    let put = |index: usize, word| registers.write_lane(outputs[index], lane, word);
                    // SAFETY: the region holds the access.
                    unsafe { host::load(reach.pointer(lane), access, put) };
                }
            }
            Ok(())
        },
    )
}

#[inline(never)]
pub(super) fn store(context: &mut Context, active: &mut Active, access: &Access, instruction: &Instruction) -> Outcome {
    by_region(
        context,
        active,
        (instruction, access, Use::Write),
        #[inline(always)]
        |context, active, reach| {
            if context.watcher.is_some() {
                watch(context, active, reach, access, Manner::Store, Some(instruction))?;
            }
            // A loop that stores what is there already may be a wait.
            if !context.activity.progressed && reach.region.space != Space::Local {
                // SAFETY: the region holds the access.
                let changes = |lane| unsafe { changes(active, access, instruction, reach.pointer(lane), lane, None) };
                context.activity.progressed = lanes(reach.mask).any(changes);
            }
            if access.ordering != Ordering::Weak {
                for lane in lanes(reach.mask) {
                    // SAFETY: the region holds the access.
                    unsafe {
                        host::store(reach.pointer(lane), access, |index| stored(active, instruction, index, lane))
                    };
                }
                return Ok(());
            }
            for index in (0..access.words()).filter(|index| instruction.sinks >> (1 + index) & 1 == 0) {
                let words = active.registers.read(instruction.inputs[1 + index]);
                // SAFETY: the region holds each lane's access.
                reach.for_each_word(
                    access,
                    index,
                    #[inline(always)]
                    |lane, word, size| unsafe { host::write(word, size, words[lane]) },
                );
            }
            Ok(())
        },
    )
}

/// It tells whether any lane has changed memory.
pub(super) fn atomic(
    context: &mut Context,
    active: &mut Active,
    access: &Access,
    update: &Update,
    instruction: &Instruction,
) -> Outcome<bool> {
    let mut has_changed = false;
    by_region(context, active, (instruction, access, Use::Atomic), |context, active, reach| {
        let in_shared = reach.region.space == Space::Shared;
        if in_shared && access.len > 1 {
            return fault(FaultKind::Address, "the address is in shared memory, which has no vector atomics");
        }
        if context.watcher.is_some() {
            let manner = match update {
                Update::CompareAndSwap => Manner::CompareAndSwap,
                _ if instruction.outputs.is_empty() => Manner::Reduction,
                _ => Manner::Atomic,
            };
            watch(context, active, reach, access, manner, None)?;
        }
        for lane in lanes(reach.mask) {
            let (mut operands, mut old) = ([0; 9], [0; 8]);
            operands
                .iter_mut()
                .zip(&instruction.inputs[1..])
                .for_each(|(operand, &source)| *operand = active.registers.read(source)[lane]);
            // SAFETY: the region holds the access.
            has_changed |= unsafe { host::update(reach.pointer(lane), access, update, in_shared, &operands, &mut old) };
            instruction
                .outputs
                .iter()
                .zip(old)
                .for_each(|(&target, word)| active.registers.write_lane(target, lane, word));
        }
        context.activity.progressed |= has_changed;
        context.activity.polled_global |= !has_changed && !in_shared;
        Ok(())
    })?;
    Ok(has_changed)
}

/// `isspacep`.
pub(super) fn is_in(context: &mut Context, block: usize, space: Space, generic: u64) -> bool {
    match (space, window::of(generic)) {
        (Space::Shared, Space::SharedCluster) => window::split_shared(generic).0 == block,
        (Space::Const | Space::Global, Space::Global) => {
            context.memory.global.find(generic).is_some_and(|(_, is_constant)| is_constant) == (space == Space::Const)
        }
        // The window of the parameters lies within the global one.
        (Space::Global, Space::Param) => true,
        (_, found) => found == space,
    }
}
