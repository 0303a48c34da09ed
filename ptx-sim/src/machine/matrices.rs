//! The loads and stores of matrices, which a warp's lanes make together.

use ptx_model::decode::Space;
use ptx_model::host;
use ptx_model::ops::matrix::{Matrix, Squares};
use ptx_model::ops::{Int, Lanes};

use super::context::{Active, Context};
use crate::error::{FaultKind, Outcome, fault, in_lane};
use crate::memory::{Use, window};
use crate::program::WmmaTransfer;
use crate::watch::{Accesses, Event, Manner, Touch};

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

/// Tells the watcher of lines of a matrix, each `len` bytes long, that the warp moves together.
fn watch_lines(context: &mut Context, active: &Active, how: Use, starts: &[*mut u8], len: usize) -> Outcome {
    if context.watcher.is_none() {
        return Ok(());
    }
    let touches: Vec<Touch> = starts.iter().map(|start| Touch::by(0, start.addr(), len)).collect();
    let manner = if how == Use::Read { Manner::Load } else { Manner::Store };
    let space = if context.memory.is_shared(starts[0]) { Space::Shared } else { Space::Global };
    active.tell(context, 1, Event::Access(&Accesses::weak(manner, space, &touches)))
}
