//! Moves undefined bits between registers and memory, and knows which may not reach global memory or a `wgmma`.

use ptx_model::decode::{Access, Operation, Space};
use ptx_model::ops::matrix::Squares;
use ptx_model::ops::{Int, Update, lanes};
use rustc_hash::FxHashMap;

use super::values::Values;
use super::word::{Origin, Reason, Word, Words, blame};
use crate::engines::Operand;
use crate::error::Outcome;
use crate::program::{Action, Instruction};
use crate::watch::{Accesses, Actor, Copying, Manner, ProductRead, Touch};

impl Values {
    #[inline]
    pub(super) fn access(&mut self, action: &Action, actor: Actor, accesses: &Accesses) -> Outcome {
        let &Accesses { manner, space, touches, .. } = accesses;
        let stores_undefined = manner == Manner::Store
            && self.has_undefined()
            && action.inputs().iter().skip(1).any(|&source| self.get(actor, source).is_some());
        if space == Space::Global {
            return match action {
                Action::Common(Operation::Store(access), it) if stores_undefined => self.publish(actor, access, it),
                _ => Ok(()),
            };
        }
        // Most accesses end here.
        let is_defined = |touch: &Touch| self.shared.are_defined(touch.address - self.addresses.start, touch.bytes());
        if space == Space::Shared && !stores_undefined && touches.iter().all(is_defined) {
            return Ok(());
        }
        let mut are_defined = true;
        for touch @ Touch { address, len, .. } in accesses.by_lane() {
            match self.memory(actor, space, touch.lane()) {
                (bytes, start, _) if manner == Manner::Store => bytes.define(address - start, len),
                (bytes, start, _) => are_defined &= bytes.are_defined(address - start, len),
            }
        }
        match action {
            _ if are_defined && !stores_undefined => {}
            Action::Common(Operation::Load(access), it) => self.load(actor, accesses, access, it, None),
            Action::Common(Operation::Atomic(access, update), it) => {
                self.load(actor, accesses, access, it, Some(update))
            }
            Action::Common(Operation::Store(access), it) => self.store(actor, accesses, access, it),
            &Action::Common(Operation::LoadMatrix(_, squares), ref it) => {
                self.load_squares(actor, touches, squares, it)
            }
            &Action::Common(Operation::StoreMatrix(_, squares), ref it) => {
                self.store_squares(actor, touches, squares, it)
            }
            _ => {}
        }
        Ok(())
    }

    fn load(&mut self, actor: Actor, accesses: &Accesses, access: &Access, it: &Instruction, update: Option<&Update>) {
        let size = access.size.min(8);
        for index in 0..access.words() {
            let mut words = Words::default();
            for touch in accesses.by_lane() {
                let (bytes, start, fresh) = self.memory(actor, accesses.space, touch.lane());
                let offset = touch.address - start + index * size;
                let Word { undefined, origin } = bytes.read(offset, size, fresh);
                match update {
                    Some(Update::Exchange) => bytes.define(offset, size),
                    Some(_) => bytes.write(offset, size, Word { undefined, origin: origin.computed() }),
                    None => {}
                }
                let undefined = access.word().extend(undefined);
                words[touch.lane()] = Word { undefined, origin };
            }
            if let Some(&Some(register)) = it.outputs.get(index) {
                self.set(actor, register, Some(&words));
            }
        }
    }

    fn store(&mut self, actor: Actor, accesses: &Accesses, access: &Access, store: &Instruction) {
        let size = access.size.min(8);
        for touch in accesses.by_lane() {
            for (index, &source) in store.inputs[1..=access.words()].iter().enumerate() {
                let word = self.word(actor, source, touch.lane());
                let (bytes, start, _) = self.memory(actor, accesses.space, touch.lane());
                bytes.write(touch.address - start + index * size, size, word);
            }
        }
    }

    /// A store to global memory.
    fn publish(&self, actor: Actor, access: &Access, store: &Instruction) -> Outcome {
        let size = access.size.min(8);
        lanes(actor.lanes).try_for_each(|lane| {
            let words = store.inputs[1..=access.words()].iter().map(|&source| self.word(actor, source, lane));
            check_published(Actor { lanes: 1 << lane, ..actor }, words, size)
        })
    }

    fn load_squares(&mut self, actor: Actor, rows: &[Touch], squares: Squares, load: &Instruction) {
        for (rows, register) in rows.chunks(8).zip(&load.outputs) {
            let (bytes, start, fresh) = self.memory(actor, Space::Shared, 0);
            let words: Words =
                std::array::from_fn(|at| bytes.read(rows[at / 4].address - start + at % 4 * 4, 4, fresh));
            let undefined = squares.arrange(words.map(|word| word.undefined));
            self.set_results(
                Actor { lanes: u32::MAX, ..actor },
                &[*register],
                &[undefined],
                &[blame(words, false); 32],
            );
        }
    }

    fn store_squares(&mut self, actor: Actor, rows: &[Touch], squares: Squares, store: &Instruction) {
        for (rows, &source) in rows.chunks(8).zip(&store.inputs[1..]) {
            let words = self.get(actor, source).copied().unwrap_or_default();
            let origin = blame(words, false);
            for (at, undefined) in squares.arrange(words.map(|word| word.undefined)).into_iter().enumerate() {
                let offset = rows[at / 4].address - self.addresses.start + at % 4 * 4;
                self.shared.write(offset, 4, Word { undefined, origin });
            }
        }
    }

    /// What a copy brings counts as written at once. If it is read too soon, that is a race.
    pub(super) fn copy(&mut self, actor: Actor, copy: &Copying) -> Outcome {
        let (addresses, fresh) = (self.addresses.clone(), Origin::new(Reason::Shared, actor, actor.first_lane()));
        let in_shared = |touch: &Touch| addresses.contains(&touch.address).then(|| touch.address - addresses.start);
        if copy.writes.iter().all(|touch| in_shared(touch).is_some()) {
            copy.writes.iter().for_each(|touch| self.shared.define(touch.address - addresses.start, touch.len));
            return Ok(());
        }
        let pieces = copy.reads.iter().filter_map(|touch| Some((in_shared(touch)?, touch.len)));
        let pieces = pieces.flat_map(|(offset, len)| (offset..offset + len).step_by(16));
        pieces.filter(|&offset| !self.shared.are_defined(offset, 16)).try_for_each(|offset| {
            check_published(actor, [offset, offset + 8].map(|at| self.shared.read(at, 8, fresh)).into_iter(), 8)
        })
    }

    /// A kernel may leave some rows of A or B unwritten, and drop their results. If all rows have a gap, no result is good.
    pub(super) fn check_products(&self, actor: Actor, reads: &[ProductRead]) -> Outcome {
        let is_defined = |read: &ProductRead| self.shared.are_defined(read.address - self.addresses.start, 16);
        for reads in reads.chunk_by(|a, b| a.number == b.number).filter(|reads| !reads.iter().all(is_defined)) {
            let mut has_gap: FxHashMap<Operand, bool> = FxHashMap::default();
            reads.iter().for_each(|read| *has_gap.entry(read.operand).or_default() |= !is_defined(read));
            for side in 0..2 {
                let mut rows = has_gap.iter().filter(|(operand, _)| operand.side == side).peekable();
                if rows.peek().is_some() && rows.all(|(_, &has_gap)| has_gap) {
                    return Origin::new(Reason::Shared, actor, 0)
                        .report(actor, "waits for a `wgmma` that multiplies it");
                }
            }
        }
        Ok(())
    }
}

/// Checks one store of `words`, of `size` bytes each, to global memory. Padding may go there beside what is defined.
fn check_published(actor: Actor, words: impl Iterator<Item = Word> + Clone, size: usize) -> Outcome {
    let ty = Int::unsigned(8 * size as u32);
    let words = words.map(|word| Word { undefined: ty.cut(word.undefined), ..word });
    let origin = blame(words.clone(), false);
    let is_used = origin.is_computed || words.into_iter().all(|word| word.undefined == ty.cut(u64::MAX));
    if is_used { origin.report(actor, "stores it in global memory") } else { Ok(()) }
}
