//! Loads, stores and atomics, and questions about addresses.

use ptx_model::decode::{Access, Ordering, Space};
use ptx_model::host;
use ptx_model::ops::matrix::{Matrix, Squares};
use ptx_model::ops::{Int, Lanes, Update, lanes};

use super::context::{Active, Context};
use crate::error::{FaultKind, Outcome, fault, in_lane};
use crate::memory::{Locals, Region, Use, window};
use crate::program::{Instruction, WmmaTransfer};
use crate::registers::mask_where;
use crate::watch::{Accesses, Event, Manner, Touch};

/// Calls `visit` with each allocation that the active lanes reach at `addresses`, and with the mask of those that do.
#[inline(always)]
fn by_region(
    context: &mut Context,
    active: &mut Active,
    (addresses, access, how): (&Lanes, &Access, Use),
    mut visit: impl FnMut(&mut Context, &mut Active, &Region, u32) -> Outcome,
) -> Outcome {
    let (mut rest, bytes) = (active.mask, access.bytes() as u64);
    while rest != 0 {
        let lane = rest.trailing_zeros() as usize;
        let region = in_lane(
            lane,
            context.memory.region(&mut active.accessor, access.space, addresses[lane], bytes, bytes, how),
        )?;
        let within = rest & mask_where(addresses, |address| region.holds(address, bytes, bytes));
        in_lane(lane, visit(context, active, &region, within))?;
        rest &= !within;
    }
    Ok(())
}

/// Tells the watcher of the access that the lanes of `mask` are about to make. A store has its instruction.
#[inline(never)]
fn watch(
    context: &mut Context,
    active: &Active,
    (addresses, region, mask): (&Lanes, &Region, u32),
    access: &Access,
    manner: Manner,
    store: Option<&Instruction>,
) -> Outcome {
    let space = region.space;
    let offset = match space {
        Space::Global | Space::Shared => region.pointer(0, 0).addr(),
        Space::Local => Locals::START.wrapping_sub(region.allocation() as usize),
        _ => return Ok(()),
    };
    let mut touches = [Touch { lane: 0, address: 0, len: access.bytes() }; 32];
    for (touch, lane) in touches.iter_mut().zip(lanes(mask)) {
        (touch.lane, touch.address) = (lane, (addresses[lane] as usize).wrapping_add(offset));
    }
    let is_same = |lane: usize| {
        store.is_some_and(|store| {
            // The lanes store in order.
            let before = lanes(mask & ((1 << lane) - 1)).filter(|&other| addresses[other] == addresses[lane]).last();
            // SAFETY: the region holds the access.
            unsafe { !changes(active, access, store, region.pointer(addresses[lane], lane), lane, before) }
        })
    };
    let (&Access { ordering, scope, .. }, touches) = (access, &touches[..mask.count_ones() as usize]);
    let allocation = (space != Space::Local).then(|| region.allocation());
    let accesses = Accesses { manner, ordering, scope, space, allocation, touches, is_same: &is_same };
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
    let (ty, mut differs) = (Int::unsigned(8 * access.size.min(8) as u32), false);
    let compare = |index: usize, in_memory: u64| {
        let old = before.and_then(|before| stored(active, store, index, before)).unwrap_or(in_memory);
        differs |= stored(active, store, index, lane).is_some_and(|new| ty.cut(new ^ old) != 0);
    };
    // SAFETY: the caller vouches for it.
    unsafe { host::load(pointer, &Access { ordering: Ordering::Weak, ..*access }, compare) };
    differs
}

/// Tells the watcher of lines of a matrix, each `len` bytes long, that the warp moves together.
fn watch_lines(context: &mut Context, active: &Active, how: Use, starts: &[*mut u8], len: usize) -> Outcome {
    if context.watcher.is_none() {
        return Ok(());
    }
    let touches: Vec<Touch> = starts.iter().map(|start| Touch { lane: 0, address: start.addr(), len }).collect();
    let manner = if how == Use::Read { Manner::Load } else { Manner::Store };
    let space = if context.memory.is_shared(starts[0]) { Space::Shared } else { Space::Global };
    active.tell(context, 1, Event::Access(&Accesses::weak(manner, space, &touches)))
}

/// Runs `$body` with `$access` as a constant if it is one of the commonest, so that its loop is compiled for that one.
macro_rules! for_common {
    ($access:ident, $body:expr) => {
        for_common!($access, $body, (4, 1) (8, 1) (2, 1) (1, 1) (4, 2) (4, 4) (8, 2))
    };
    ($access:ident, $body:expr, $(($size:literal, $len:literal))*) => {
        match ($access.ordering, $access.size, $access.len) {
            $((Ordering::Weak, $size, $len) => {
                let $access = &Access { ordering: Ordering::Weak, size: $size, len: $len, ..*$access };
                $body
            })*
            _ => $body,
        }
    };
}

#[inline(always)]
pub(super) fn load(context: &mut Context, active: &mut Active, access: &Access, instruction: &Instruction) -> Outcome {
    let addresses = active.addresses(instruction);
    by_region(
        context,
        active,
        (&addresses, access, Use::Read),
        #[inline(always)]
        |context, active, region, mask| {
            if context.watcher.is_some() {
                watch(context, active, (&addresses, region, mask), access, Manner::Load, None)?;
            }
            context.activity.polled_global |= access.ordering != Ordering::Weak && region.space == Space::Global;
            let first = mask.trailing_zeros() as usize % 32;
            let is_uniform = mask & !mask_where(&addresses, |address| address == addresses[first]) == 0;
            if is_uniform && region.space != Space::Local {
                let put = |index: usize, word| active.registers.write(instruction.outputs[index], &[word; 32], mask);
                // SAFETY: the region holds the access.
                unsafe { host::load(region.pointer(addresses[first], first), access, put) };
                return Ok(());
            }
            if let (u32::MAX, Ordering::Weak, 4, false, &[target]) =
                (mask, access.ordering, access.size, access.signed, &*instruction.outputs)
            {
                // SAFETY: the region holds each lane's access.
                let words = std::array::from_fn(|lane| unsafe { host::read(region.pointer(addresses[lane], lane), 4) });
                active.registers.write(target, &words, mask);
                return Ok(());
            }
            for_common!(access, {
                for lane in lanes(mask) {
                    let put = |index: usize, word| active.registers.write_lane(instruction.outputs[index], lane, word);
                    // SAFETY: the region holds the access.
                    unsafe { host::load(region.pointer(addresses[lane % 32], lane), access, put) };
                }
            });
            Ok(())
        },
    )
}

#[inline(always)]
pub(super) fn store(context: &mut Context, active: &mut Active, access: &Access, instruction: &Instruction) -> Outcome {
    let addresses = active.addresses(instruction);
    by_region(
        context,
        active,
        (&addresses, access, Use::Write),
        #[inline(always)]
        |context, active, region, mask| {
            let pointer = |lane: usize| region.pointer(addresses[lane % 32], lane);
            if context.watcher.is_some() {
                watch(context, active, (&addresses, region, mask), access, Manner::Store, Some(instruction))?;
            }
            // A loop that stores what is there already may be a wait.
            if !context.activity.progressed && region.space != Space::Local {
                // SAFETY: the region holds the access.
                context.activity.progressed =
                    lanes(mask).any(|lane| unsafe { changes(active, access, instruction, pointer(lane), lane, None) });
            }
            // SAFETY: the region holds the access.
            for_common!(
                access,
                lanes(mask).for_each(|lane| unsafe {
                    host::store(pointer(lane), access, |index| stored(active, instruction, index, lane))
                })
            );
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
    let (addresses, mut has_changed) = (active.addresses(instruction), false);
    by_region(context, active, (&addresses, access, Use::Atomic), |context, active, region, mask| {
        let in_shared = region.space == Space::Shared;
        if in_shared && access.len > 1 {
            return fault(FaultKind::Address, "the address is in shared memory, which has no vector atomics");
        }
        if context.watcher.is_some() {
            let manner = match update {
                Update::CompareAndSwap => Manner::CompareAndSwap,
                _ if instruction.outputs.is_empty() => Manner::Reduction,
                _ => Manner::Atomic,
            };
            watch(context, active, (&addresses, region, mask), access, manner, None)?;
        }
        for lane in lanes(mask) {
            let (mut operands, mut old) = ([0; 9], [0; 8]);
            operands
                .iter_mut()
                .zip(&instruction.inputs[1..])
                .for_each(|(operand, &source)| *operand = active.registers.read(source)[lane]);
            // SAFETY: the region holds the access.
            has_changed |= unsafe {
                host::update(region.pointer(addresses[lane], lane), access, update, in_shared, &operands, &mut old)
            };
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

/// `ldmatrix`, or `stmatrix` if registers follow the addresses among the inputs.
pub(super) fn move_squares(
    context: &mut Context,
    active: &mut Active,
    space: Space,
    squares: Squares,
    inputs: &[Lanes],
) -> Outcome<Vec<Lanes>> {
    let how = if inputs.len() > 1 { Use::Write } else { Use::Read };
    context.activity.progressed |= how == Use::Write;
    let row = |lane: usize| {
        if space == Space::Generic && window::of(inputs[0][lane]) != Space::SharedCluster {
            return in_lane(lane, fault(FaultKind::Address, "the address is not in shared memory"));
        }
        context.pointer(active, space, inputs[0][lane], (16, 16), how, lane)
    };
    let rows = (0..8 * squares.count).map(row).collect::<Outcome<Vec<_>>>()?;
    watch_lines(context, active, how, &rows, 16)?;
    let square = |(index, rows): (usize, &[*mut u8])| {
        let mut words = inputs.get(1 + index).map_or([0; 32], |&register| squares.arrange(register));
        for (&row, words) in rows.iter().zip(words.chunks_mut(4)) {
            // SAFETY: the row is in the cluster's shared memory, and aligned.
            for (word, cell) in words.iter_mut().zip(unsafe { &mut *row.cast::<[u32; 4]>() }) {
                if how == Use::Write { *cell = *word as u32 } else { *word = (*cell).into() }
            }
        }
        squares.arrange(words)
    };
    Ok(rows.chunks(8).enumerate().map(square).collect())
}

/// `wmma.load`, which has `count` results, or with none `wmma.store`.
pub(super) fn move_fragment(
    context: &mut Context,
    active: &mut Active,
    transfer: &WmmaTransfer,
    inputs: &[Lanes],
    count: usize,
) -> Outcome<Vec<Lanes>> {
    let WmmaTransfer { space, fragment, by_rows, stride } = *transfer;
    let (lines, along) = if by_rows { (fragment.rows, fragment.columns) } else { (fragment.columns, fragment.rows) };
    let (bits, stride) = (fragment.bits, stride.map_or(along as u64, |index| inputs[index][0] & 0xffff_ffff));
    let (how, size) = (if count == 0 { Use::Write } else { Use::Read }, bits.div_ceil(8));
    let line = |index: u64| {
        let address = inputs[0][0].wrapping_add(index * stride * bits as u64 / 8);
        context.pointer(
            active,
            space,
            address,
            ((along * bits / 8) as u64, (size as u64).max(4.min(along as u64 * bits as u64 / 8))),
            how,
            0,
        )
    };
    let starts = (0..lines as u64).map(line).collect::<Outcome<Vec<_>>>()?;
    watch_lines(context, active, how, &starts, along * bits / 8)?;
    let place = |row: usize, column: usize| {
        let (line, index) = if by_rows { (row, column) } else { (column, row) };
        (starts[line].wrapping_add(index * bits / 8), index * bits % 8)
    };
    if count == 0 {
        context.activity.progressed = true;
        for (index, &element) in fragment.gather(&inputs[1..]).elements.iter().enumerate() {
            // SAFETY: the element is in a line that has been checked.
            unsafe { host::write(place(index / fragment.columns, index % fragment.columns).0, size, element) };
        }
        return Ok(Vec::new());
    }
    let matrix = Matrix::from_fn(fragment.rows, fragment.columns, |row, column| {
        let (pointer, shift) = place(row, column);
        // SAFETY: the element is in a line that has been checked.
        Int::unsigned(bits as u32).cut(unsafe { host::read(pointer, size) } >> shift)
    });
    Ok(fragment.scatter(&matrix).into_iter().cycle().take(count).collect())
}
