//! Instructions by which one thread starts a copy, waits for one, or uses an mbarrier.

use ptx_model::decode::{Access, Space};
use ptx_model::ops::{Update, lanes};

use super::context::{Active, Context};
use crate::engines::tensor_map::{self, ElementType, TensorMap};
use crate::engines::{Origin, Piece, QueueKind, Run, Transfer, runs};
use crate::error::{FaultKind, Outcome, fault, in_lane};
use crate::memory::{Use, window};
use crate::program::{Asynchronous, Bulk, Destination, Instruction, Mbarrier, TensorCopy};
use crate::sync::{MbarrierRef, MbarrierState};
use crate::watch::{Accesses, Copying, Event, Manner, MbarrierAt, Touch, Tracking};

/// The NaN that a tensor copy puts in each 16 bits outside the tensor.
const OUT_OF_BOUNDS_NAN: u16 = 0x7ff7;

/// Runs the instruction in each active lane. If one tests an mbarrier in vain, this gives that mbarrier's bits.
pub(super) fn run(
    context: &mut Context,
    active: &mut Active,
    operation: &Asynchronous,
    instruction: &Instruction,
) -> Outcome<Option<u64>> {
    let (mut inputs, mut unmet) = (Vec::new(), None);
    for lane in lanes(active.mask) {
        active.inputs_of(instruction, lane, &mut inputs);
        let thread = 32 * active.warp.in_cluster + lane;
        let result =
            in_lane(lane, Thread { context, active, lane, thread, inputs: &inputs, unmet: &mut unmet }.run(operation))?;
        active.registers.write_lane(instruction.outputs.first().copied().flatten(), lane, result);
    }
    Ok(unmet)
}

/// One lane at one instruction.
struct Thread<'a, 'c, 'w> {
    context: &'a mut Context<'c>,
    active: &'a mut Active<'w>,
    lane: usize,
    /// Its rank in the cluster.
    thread: usize,
    inputs: &'a [u64],
    unmet: &'a mut Option<u64>,
}

impl Thread<'_, '_, '_> {
    fn run(&mut self, operation: &Asynchronous) -> Outcome<u64> {
        let (inputs, thread) = (self.inputs, self.thread);
        match *operation {
            Asynchronous::Mbarrier(space, operation) => return self.use_mbarrier(space, operation),
            Asynchronous::Copy { source_size, ignore } => self.copy(source_size, ignore)?,
            Asynchronous::ArriveAfterCopies { space, increments } => {
                let mbarrier = self.mbarrier(space, inputs[0])?;
                self.tell(Event::ArriveAfterCopies(at(mbarrier)?))?;
                mbarrier.add(0, increments.into(), 0)?;
                self.context.common.copies.arrive_after(thread, mbarrier)?;
            }
            Asynchronous::CommitCopies => self.commit(QueueKind::Plain)?,
            Asynchronous::CommitBulk => self.commit(QueueKind::Bulk)?,
            Asynchronous::WaitForCopies => {
                if inputs.is_empty() {
                    self.commit(QueueKind::Plain)?;
                }
                self.wait(QueueKind::Plain, inputs.first().map_or(0, |&pending| pending as usize), false)?;
            }
            Asynchronous::WaitForBulk { only_reads } => self.wait(QueueKind::Bulk, inputs[0] as usize, only_reads)?,
            Asynchronous::Bulk(bulk) => self.bulk(bulk)?,
            Asynchronous::Tensor(copy) => self.tensor(copy)?,
            Asynchronous::Remote(access, update) => self.remote(access, update)?,
            Asynchronous::ReplaceField(space, field) => {
                let map = self.pointer(space, inputs[0], 128, 64, Use::Write)?;
                self.watch_map(map)?;
                let axis = if inputs.len() == 3 { inputs[1] as usize } else { 0 };
                // SAFETY: the 128 bytes have been checked.
                tensor_map::replace(unsafe { &mut *map.cast() }, field, axis, inputs[inputs.len() - 1]);
            }
            Asynchronous::CopyMap => {
                let from = self.pointer(Space::Shared, inputs[1], 128, 64, Use::Read)?;
                let to = self.pointer(Space::Global, inputs[0], 128, 64, Use::Write)?;
                self.watch_map(to)?;
                // SAFETY: both have been checked.
                unsafe { from.copy_to(to, 128) };
                self.context.activity.progressed = true;
            }
            _ => unreachable!("the others are run by whole groups of lanes"),
        }
        Ok(0)
    }

    fn tell(&mut self, event: Event) -> Outcome {
        self.active.tell(self.context, 1 << self.lane, event)
    }

    fn commit(&mut self, kind: QueueKind) -> Outcome {
        self.context.common.copies.commit(self.thread, kind);
        self.tell(Event::Commit(kind))
    }

    fn wait(&mut self, kind: QueueKind, pending: usize, only_reads: bool) -> Outcome {
        self.context.activity.progressed |= self.context.common.copies.wait(self.thread, kind, pending, only_reads);
        self.tell(Event::WaitForCopies { kind, pending, only_reads })
    }

    /// Tells of a write to a tensor map in global memory. A warp's lanes make it together, so the first stands for all.
    fn watch_map(&mut self, map: *mut u8) -> Outcome {
        if self.context.memory.is_shared(map) || self.lane != self.active.mask.trailing_zeros() as usize {
            return Ok(());
        }
        let touches = [Touch::by(self.lane, map.addr(), 128)];
        self.tell(Event::Access(&Accesses::weak(Manner::Store, Space::Global, &touches)))
    }

    fn watch_copy(&mut self, pieces: &[Piece], tracking: Tracking, reduces: bool) -> Outcome {
        if self.context.watcher.is_none() {
            return Ok(());
        }
        let touch = |pointer: *const u8, len| Touch::by(self.lane, pointer.addr(), len);
        let read = |piece: &Piece| match piece.from {
            Origin::Memory(from) | Origin::Rounded(from) => Some(touch(from, piece.len)),
            _ => None,
        };
        let (reads, writes) = (
            Vec::from_iter(pieces.iter().filter_map(read)),
            Vec::from_iter(pieces.iter().map(|piece| touch(piece.to, piece.len))),
        );
        self.tell(Event::Copy(&Copying { tracking, reads: &reads, writes: &writes, reduces }))
    }

    fn pointer(&mut self, space: Space, address: u64, bytes: u64, alignment: u64, how: Use) -> Outcome<*mut u8> {
        self.context.pointer(self.active, space, address, (bytes, alignment), how, self.lane)
    }

    fn mbarrier(&mut self, space: Space, address: u64) -> Outcome<MbarrierRef> {
        if space == Space::Generic && window::of(address) != Space::SharedCluster {
            return fault(FaultKind::Address, "the mbarrier is not in shared memory");
        }
        // SAFETY: it is in the cluster's shared memory, which lasts as long as the cluster's copies.
        self.pointer(space, address, 8, 8, Use::Write).map(|pointer| unsafe { MbarrierRef::new(pointer) })
    }

    fn use_mbarrier(&mut self, space: Space, operation: Mbarrier) -> Outcome<u64> {
        let inputs = self.inputs;
        let word = |index: usize| i64::from(inputs[index] as u32);
        if operation == Mbarrier::PendingCount {
            return Ok(MbarrierState::from_bits(inputs[0]).pending as u64);
        }
        let mbarrier = self.mbarrier(space, inputs[0])?;
        let Context { common, activity, .. } = &mut *self.context;
        activity.progressed |= !matches!(operation, Mbarrier::Test { .. });
        match operation {
            Mbarrier::Init => {
                mbarrier.init(inputs[1] as u32)?;
                self.tell(Event::MbarrierInit(at(mbarrier)?))?;
            }
            Mbarrier::Invalidate | Mbarrier::PendingCount => mbarrier.invalidate(),
            Mbarrier::ExpectBytes | Mbarrier::CompleteBytes => {
                let bytes = if operation == Mbarrier::ExpectBytes { word(1) } else { -word(1) };
                self.tell(Event::MbarrierExpect(at(mbarrier)?, bytes))?;
                mbarrier.add(0, 0, bytes)?;
            }
            Mbarrier::Arrive { drops, count, bytes, scope } => {
                let count = count.map_or(1, word);
                // On a GPU, the copies may well have ended the phase by now.
                if mbarrier.state()?.pending < count {
                    common.copies.complete_for(mbarrier)?;
                }
                if let Some(bytes) = bytes {
                    self.tell(Event::MbarrierExpect(at(mbarrier)?, word(bytes)))?;
                }
                self.tell(Event::MbarrierArrive(at(mbarrier)?, scope))?;
                return Ok(mbarrier.add(if drops { -count } else { 0 }, -count, bytes.map_or(0, word))?.bits());
            }
            Mbarrier::Test { by_parity, scope } => {
                let phase = if by_parity { inputs[1] & 1 == 1 } else { MbarrierState::from_bits(inputs[1]).phase };
                if mbarrier.state()?.phase == phase {
                    activity.progressed |= common.copies.complete_for(mbarrier)?;
                }
                let state = mbarrier.state()?;
                if state.phase == phase {
                    self.unmet.get_or_insert(state.bits());
                } else {
                    self.tell(Event::MbarrierPass(at(mbarrier)?, scope))?;
                }
                return Ok((state.phase != phase).into());
            }
        }
        Ok(0)
    }

    /// `cp.async`.
    fn copy(&mut self, source_size: Option<usize>, ignore: Option<usize>) -> Outcome {
        let (inputs, size) = (self.inputs, self.inputs[2] & 0xffff_ffff);
        let is_ignored = ignore.is_some_and(|index| inputs[index] & 1 == 1);
        let read = if is_ignored { 0 } else { source_size.map_or(size, |index| inputs[index] & 0xffff_ffff) };
        if !matches!(size, 4 | 8 | 16) || read > size {
            return fault(FaultKind::Operands, format!("it can't copy {read} bytes of {size}"));
        }
        let to = self.pointer(Space::Shared, inputs[0], size, size, Use::Write)?;
        let mut pieces = Vec::new();
        if read > 0 {
            let from = Origin::Memory(self.pointer(Space::Global, inputs[1], read, size, Use::Read)?);
            pieces.push(Piece { from, to, len: read as usize });
        }
        if read < size {
            pieces.push(Piece {
                from: Origin::Fill(0),
                to: to.wrapping_add(read as usize),
                len: (size - read) as usize,
            });
        }
        self.issue(QueueKind::Plain, pieces, None)
    }

    /// Adds pieces that [`Self::pointer`] has checked to the thread's open group.
    fn issue(&mut self, kind: QueueKind, pieces: Vec<Piece>, update: Option<(Update, usize)>) -> Outcome {
        self.watch_copy(&pieces, Tracking::Group(kind), update.is_some())?;
        // SAFETY: shared memory, and all that a launch has seen of global memory, last as long as the cluster's copies.
        self.context.common.copies.issue(self.thread, kind, unsafe { Transfer::new(pieces, update) });
        Ok(())
    }

    /// Issues pieces that [`Self::pointer`] has checked, whose bytes count on an mbarrier.
    fn issue_counted(
        &mut self,
        pieces: Vec<Piece>,
        update: Option<(Update, usize)>,
        space: Space,
        mbarrier: u64,
    ) -> Outcome {
        let (mbarrier, bytes) = (self.mbarrier(space, mbarrier)?, pieces.iter().map(|piece| piece.len).sum());
        self.watch_copy(&pieces, Tracking::Mbarrier(at(mbarrier)?), update.is_some())?;
        // SAFETY: as in `issue`.
        self.context.common.copies.issue_counted(unsafe { Transfer::new(pieces, update) }, bytes, mbarrier)
    }

    /// Issues a copy to its destination. `pieces` is given the destination's space, and the rank of each block of a multicast.
    fn send(
        &mut self,
        destination: Destination,
        update: Option<(Update, usize)>,
        mut pieces: impl FnMut(&mut Self, Space, Option<usize>) -> Outcome<Vec<Piece>>,
    ) -> Outcome {
        let Destination::Shared { space, mbarrier, blocks } = destination else {
            return pieces(self, Space::Global, None).and_then(|pieces| self.issue(QueueKind::Bulk, pieces, update));
        };
        let targets = blocks.map_or(vec![None], |index| lanes(self.inputs[index] as u16 as u32).map(Some).collect());
        targets.into_iter().try_for_each(|block| {
            let pieces = pieces(self, space, block)?;
            self.issue_counted(pieces, update, space, moved(self.inputs[mbarrier], block))
        })
    }

    fn bulk(&mut self, Bulk { destination, source, update }: Bulk) -> Outcome {
        let (inputs, size) = (self.inputs, self.inputs[2] & 0xffff_ffff);
        if size % 16 != 0 {
            return fault(FaultKind::Operands, format!("it copies {size} bytes, which is no multiple of 16"));
        }
        self.send(destination, update, |thread, space, block| {
            if size == 0 {
                return Ok(Vec::new());
            }
            let from = Origin::Memory(thread.pointer(source, inputs[1], size, 16, Use::Read)?);
            let to = thread.pointer(space, moved(inputs[0], block), size, 16, Use::Write)?;
            Ok(vec![Piece { from, to, len: size as usize }])
        })
    }

    fn tensor(&mut self, copy: TensorCopy) -> Outcome {
        let (inputs, start) = (self.inputs, self.inputs[copy.shared]);
        let pointer = self.pointer(Space::Generic, inputs[copy.map], 128, 64, Use::Read)?;
        self.tell(Event::UseMap(pointer.addr()))?;
        // SAFETY: the 128 bytes have been checked.
        let bytes = unsafe { pointer.cast::<[u8; 128]>().read() };
        let map = TensorMap::decode(&bytes)
            .or_else(|reason| fault(FaultKind::Operands, format!("the tensor map is not valid: {reason}")))?;
        let at: Vec<i64> = inputs[copy.map + 1..][..copy.dimensions].iter().map(|&at| (at as i32).into()).collect();
        let offsets = copy.offsets.map_or(&[][..], |first| &inputs[first..][..copy.dimensions - 2]);
        let offsets: Vec<i64> = offsets.iter().map(|&offset| (offset as u16).into()).collect();
        if start % 128 != 0 {
            return fault(
                FaultKind::Misaligned,
                format!("the access is misaligned: the box is at {start:#x}, and must be aligned to 128"),
            );
        }
        let is_store = copy.destination == Destination::Global;
        if is_store && !copy.im2col && at.iter().any(|&at| at < 0) {
            return fault(FaultKind::Operands, "a store's coordinates can't be negative");
        }
        let update = match copy.reduction.map(|reduction| map.element.update(reduction)) {
            Some(None) => {
                return fault(FaultKind::Operands, "the reduction can't take the type of the tensor's elements");
            }
            update => update.flatten().map(|update| (update, map.element.size())),
        };
        let (runs, size) =
            (runs(&map, start, &at, copy.im2col.then_some(&offsets), is_store)?, map.element.size() as u64);
        self.send(copy.destination, update, |thread, space, block| {
            let mut pieces = Vec::with_capacity(runs.len());
            for &Run { shared, global, len } in &runs {
                let (from, to) = match (space, global) {
                    (Space::Global, None) => continue,
                    (Space::Global, Some(global)) => {
                        let from = thread.pointer(Space::Shared, shared, len, size, Use::Read)?;
                        (Origin::Memory(from), thread.pointer(space, global, len, size, Use::Write)?)
                    }
                    _ => {
                        let from =
                            match global.map(|global| thread.pointer(Space::Global, global, len, size, Use::Read)) {
                                Some(from) if matches!(map.element, ElementType::Tf32 | ElementType::Tf32Ftz) => {
                                    Origin::Rounded(from?)
                                }
                                Some(from) => Origin::Memory(from?),
                                None => Origin::Fill(if map.fills_with_nan { OUT_OF_BOUNDS_NAN } else { 0 }),
                            };
                        (from, thread.pointer(space, moved(shared, block), len, size, Use::Write)?)
                    }
                };
                pieces.push(Piece { from, to, len: len as usize });
            }
            Ok(pieces)
        })
    }

    /// `st.async` or `red.async`.
    fn remote(&mut self, access: Access, update: Option<Update>) -> Outcome {
        let (inputs, len) = (self.inputs, access.bytes());
        let to = self.pointer(access.space, inputs[0], len as u64, len as u64, Use::Write)?;
        let bytes =
            inputs[1..=access.len].iter().flat_map(|word| word.to_le_bytes().into_iter().take(access.size)).collect();
        let update = update.map(|update| (update, access.size));
        self.issue_counted(
            vec![Piece { from: Origin::Bytes(bytes), to, len }],
            update,
            access.space,
            inputs[inputs.len() - 1],
        )
    }
}

/// A shared address, or the same place in one block of a multicast.
fn moved(address: u64, block: Option<usize>) -> u64 {
    block.map_or(address, |block| window::in_block(address, block))
}

fn at(mbarrier: MbarrierRef) -> Outcome<MbarrierAt> {
    Ok(MbarrierAt { address: mbarrier.address(), parity: mbarrier.state()?.phase })
}
