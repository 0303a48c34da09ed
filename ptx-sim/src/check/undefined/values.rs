//! Moves undefined bits as each instruction moves its data, and knows what counts as a use.

use std::ops::Range;

use ptx_model::decode::{Access, Operation, Space};
use ptx_model::ops::float::Convert;
use ptx_model::ops::matrix::Squares;
use ptx_model::ops::{Collective, Compute, Int, Lanes, Update, lanes};
use rustc_hash::FxHashMap;

use super::memory::Bytes;
use super::probe::undefined_results;
use super::word::{Origin, Reason, Word, Words};
use crate::engines::Operand;
use crate::error::Outcome;
use crate::program::{Action, Asynchronous, Instruction, Passed, Step};
use crate::registers::{Computation, Register, Registers, Source};
use crate::watch::{Accesses, Actor, Copying, Event, Manner, Places, ProductRead, Touch};

#[derive(Default)]
struct Warp {
    /// A register is here only while some lane has undefined bits in it.
    registers: Vec<Option<Box<Words>>>,
    /// One for each lane, once any is used.
    stacks: Vec<Bytes>,
}

/// One cluster's state.
pub(in crate::check) struct Values {
    /// The host's addresses of `shared`.
    addresses: Range<usize>,
    shared: Bytes,
    warps: Vec<Warp>,
    has_undefined: bool,
}

impl Values {
    pub fn new(addresses: Range<usize>, warps: usize) -> Self {
        let warps = (0..warps).map(|_| Warp::default()).collect();
        Self { addresses, shared: Bytes::default(), warps, has_undefined: false }
    }

    /// Whether any register has held undefined bits. Until then, steps need not be followed.
    pub fn has_undefined(&self) -> bool {
        self.has_undefined
    }

    #[inline]
    pub fn see(&mut self, steps: &[Step], actor: Actor, event: &Event) -> Outcome {
        match *event {
            Event::Step(registers, guarded) if self.has_undefined => {
                return self.step(&steps[actor.step], actor, registers, guarded);
            }
            Event::Access(accesses) => return self.access(&steps[actor.step].action, actor, accesses),
            Event::Joint(groups, inputs) => return self.joint(steps, actor, groups, inputs),
            Event::Copy(copy) => return self.copy(actor, copy),
            Event::FinishProducts { reads, .. } => return self.check_products(actor, reads),
            Event::Enter(Places { registers, locals, .. }) => {
                for index in registers..self.warps[actor.warp].registers.len() {
                    self.set(Actor { frame: index, ..actor }, Register(0), None);
                }
                lanes(actor.lanes).for_each(|lane| self.memory(actor, Space::Local, lane).0.forget_from(locals));
            }
            Event::Pass { from, to } => self.pass(actor, from, to),
            _ => {}
        }
        Ok(())
    }

    #[inline]
    fn get(&self, actor: Actor, source: Source) -> Option<&Words> {
        self.warps[actor.warp].registers.get(actor.frame + source.register()?.0 as usize)?.as_deref()
    }

    fn word(&self, actor: Actor, source: Source, lane: usize) -> Word {
        self.get(actor, source).map_or(Word::default(), |words| words[lane])
    }

    /// Writes the actor's lanes of a register. With no words, they are defined.
    fn set(&mut self, actor: Actor, register: Register, words: Option<&Words>) {
        let (registers, index) = (&mut self.warps[actor.warp].registers, actor.frame + register.0 as usize);
        let words = words.filter(|words| lanes(actor.lanes).any(|lane| words[lane].undefined != 0));
        if words.is_some() {
            registers.resize(registers.len().max(index + 1), None);
            registers[index].get_or_insert_default();
            self.has_undefined = true;
        }
        if let Some(slot) = registers.get_mut(index) {
            slot.take_if(|own| {
                lanes(actor.lanes).for_each(|lane| own[lane] = words.map_or(Word::default(), |words| words[lane]));
                own.iter().all(|word| word.undefined == 0)
            });
        }
    }

    /// A lane's shared or local memory, the address of its first byte, and the origin of what is unwritten there.
    #[inline]
    fn memory(&mut self, actor: Actor, space: Space, lane: usize) -> (&mut Bytes, usize, Origin) {
        if space == Space::Shared {
            return (&mut self.shared, self.addresses.start, Origin::new(Reason::Shared, actor, lane));
        }
        let stacks = &mut self.warps[actor.warp].stacks;
        if stacks.is_empty() {
            stacks.resize_with(32, Bytes::default);
        }
        (&mut stacks[lane], 0, Origin::new(Reason::Local, actor, lane))
    }

    /// Reports any undefined bit that the actor's lanes have in `sources`.
    fn require(&self, actor: Actor, sources: &[Source], usage: &str) -> Outcome {
        for words in sources.iter().filter_map(|&source| self.get(actor, source)) {
            if let Some(lane) = lanes(actor.lanes).find(|&lane| words[lane].undefined != 0) {
                return words[lane].origin.report(Actor { lanes: 1 << lane, ..actor }, usage);
            }
        }
        Ok(())
    }

    fn step(&mut self, step: &Step, actor: Actor, registers: &Registers, guarded: u32) -> Outcome {
        use Operation::*;
        const BRANCHES: &str = "branches on it";
        const ADDRESSES: &str = "takes an address from it";
        let (guard, inputs) = (step.guard.map(|guard| guard.predicate), step.action.inputs());
        self.require(Actor { lanes: guarded, ..actor }, guard.as_slice(), BRANCHES)?;
        match &step.action {
            Action::Compute(computation) if inputs.iter().any(|&source| self.get(actor, source).is_some()) => {
                self.compute(actor, computation, registers);
                return Ok(());
            }
            // These get their results when their lanes have met.
            Action::Common(Collective(_) | Mma(_) | MoveMatrix, _) => return Ok(()),
            Action::Compute(_)
            | Action::Common(Hint | IsIn(_), _)
            | Action::Asynchronous(Asynchronous::Wgmma(_), _) => {}
            Action::Common(Load(_) | Store(_), _) | Action::Asynchronous(Asynchronous::Wmma(_), _) => {
                self.require(actor, &inputs[..1], ADDRESSES)?;
            }
            Action::Common(LoadMatrix(_, squares) | StoreMatrix(_, squares), _) => {
                let rows = u32::MAX >> (32 - 8 * squares.count);
                self.require(Actor { lanes: actor.lanes & rows, ..actor }, &inputs[..1], ADDRESSES)?;
            }
            Action::BranchTable(..) | Action::Call(_) => return self.require(actor, inputs, BRANCHES),
            _ => self.require(actor, inputs, "takes it as an operand")?,
        }
        step.action.outputs().for_each(|register| self.set(actor, register, None));
        Ok(())
    }

    fn compute(&mut self, actor: Actor, computation: &Computation, registers: &Registers) {
        let words = computation.inputs().map(|source| self.get(actor, source));
        let inputs = computation.inputs().map(|source| *registers.read(source));
        let only_moves = matches!(
            computation.operation(),
            Compute::Repack(_) | Compute::Logic(_) | Compute::Select(_) | Compute::Convert(Convert::Integers { .. })
        );
        let origins = std::array::from_fn(|lane| blame(words.iter().flatten().map(|words| words[lane]), !only_moves));
        let results = undefined_results(&inputs, &words, |inputs| computation.apply(inputs, actor.lanes));
        self.set_results(actor, computation.outputs(), &results, &origins);
    }

    fn set_results(&mut self, actor: Actor, outputs: &[Option<Register>], results: &[Lanes], origins: &[Origin; 32]) {
        for (index, register) in outputs.iter().enumerate().filter_map(|(index, it)| Some((index, (*it)?))) {
            let word = |undefined: &Lanes, lane: usize| Word { undefined: undefined[lane], origin: origins[lane] };
            let words = results.get(index).map(|undefined| std::array::from_fn(|lane| word(undefined, lane)));
            self.set(actor, register, words.as_ref());
        }
    }

    /// A collective, `mma` or `movmatrix`, whose lanes are those of `all`.
    fn joint(&mut self, steps: &[Step], all: Actor, groups: &[Actor], inputs: &[Lanes]) -> Outcome {
        let Action::Common(operation, _) = steps[all.step].action else { return Ok(()) };
        if !self.has_undefined && (all.lanes == u32::MAX || !matches!(operation, Operation::Collective(_))) {
            return Ok(());
        }
        let mut words: Vec<Option<Words>> = vec![None; inputs.len()];
        for &group in groups {
            let sources = steps[group.step].action.inputs();
            if let Operation::Collective(_) = operation {
                self.require(group, &sources[sources.len() - 1..], "takes a mask from it")?;
            }
            for (all, own) in words.iter_mut().zip(sources).filter_map(|(all, &it)| Some((all, self.get(group, it)?))) {
                lanes(group.lanes).for_each(|lane| all.get_or_insert_default()[lane] = own[lane]);
            }
        }
        let words: Vec<Option<&Words>> = words.iter().map(Option::as_ref).collect();
        let mut origins = [blame(words.iter().flatten().flat_map(|words| **words), true); 32];
        let results = match operation {
            Operation::Collective(Collective::Shuffle(mode)) => {
                let moved: Words = std::array::from_fn(|lane| {
                    let from = mode.source(lane, inputs[1][lane], inputs[2][lane]).unwrap_or(lane);
                    let absent = Word { undefined: u32::MAX.into(), origin: Origin::new(Reason::Shuffle, all, lane) };
                    match words[1].map(|chosen| chosen[lane]).filter(|chosen| chosen.undefined & 31 != 0) {
                        Some(chosen) => Word { origin: chosen.origin.computed(), ..absent },
                        None if all.lanes >> from & 1 == 0 => absent,
                        None => words[0].map_or(Word::default(), |values| values[from]),
                    }
                });
                origins = moved.map(|word| word.origin);
                vec![moved.map(|word| word.undefined)]
            }
            _ if words.iter().all(Option::is_none) => Vec::new(),
            Operation::Collective(it) => undefined_results(inputs, &words, |inputs| it.apply(all.lanes, inputs)),
            Operation::Mma(mma) => undefined_results(inputs, &words, |inputs| mma.apply(inputs)),
            _ => undefined_results(inputs, &words, |inputs| [Squares::transpose(&inputs[0])]),
        };
        for &group in groups {
            if let Action::Common(_, instruction) = &steps[group.step].action {
                self.set_results(group, &instruction.outputs, &results, &origins);
            }
        }
        Ok(())
    }

    #[inline]
    fn access(&mut self, action: &Action, actor: Actor, accesses: &Accesses) -> Outcome {
        let &Accesses { manner, space, touches, .. } = accesses;
        let stores_undefined = manner == Manner::Store
            && self.has_undefined
            && action.inputs().iter().skip(1).any(|&source| self.get(actor, source).is_some());
        if space == Space::Global {
            return match action {
                Action::Common(Operation::Store(access), it) if stores_undefined => self.publish(actor, access, it),
                _ => Ok(()),
            };
        }
        let mut are_defined = true;
        for &Touch { lane, address, len } in touches {
            match self.memory(actor, space, lane) {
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
        for index in 0..access.bytes() / size {
            let mut words = Words::default();
            for touch in accesses.touches {
                let (bytes, start, fresh) = self.memory(actor, accesses.space, touch.lane);
                let offset = touch.address - start + index * size;
                let Word { undefined, origin } = bytes.read(offset, size, fresh);
                match update {
                    Some(Update::Exchange) => bytes.define(offset, size),
                    Some(_) => bytes.write(offset, size, Word { undefined, origin: origin.computed() }),
                    None => {}
                }
                let undefined = Int { bits: 8 * size as u32, signed: access.signed }.extend(undefined);
                words[touch.lane] = Word { undefined, origin };
            }
            if let Some(&Some(register)) = it.outputs.get(index) {
                self.set(actor, register, Some(&words));
            }
        }
    }

    fn store(&mut self, actor: Actor, accesses: &Accesses, access: &Access, store: &Instruction) {
        let size = access.size.min(8);
        for touch in accesses.touches {
            for (index, &source) in store.inputs[1..=access.bytes() / size].iter().enumerate() {
                let word = self.word(actor, source, touch.lane);
                let (bytes, start, _) = self.memory(actor, accesses.space, touch.lane);
                bytes.write(touch.address - start + index * size, size, word);
            }
        }
    }

    /// A store to global memory.
    fn publish(&self, actor: Actor, access: &Access, store: &Instruction) -> Outcome {
        let size = access.size.min(8);
        lanes(actor.lanes).try_for_each(|lane| {
            let words = store.inputs[1..=access.bytes() / size].iter().map(|&source| self.word(actor, source, lane));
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
    fn copy(&mut self, actor: Actor, copy: &Copying) -> Outcome {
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
    fn check_products(&self, actor: Actor, reads: &[ProductRead]) -> Outcome {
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

    fn pass(&mut self, actor: Actor, from: Places, to: Places) {
        let [giver, taker] = [from, to].map(|side| Actor { frame: side.registers, ..actor });
        for (&source, &target) in from.places.iter().zip(to.places) {
            for at in (0..source.size().min(target.size())).step_by(8) {
                let mut words = Words::default();
                for lane in lanes(actor.lanes) {
                    words[lane] = match source {
                        Passed::Constant(_) => Word::default(),
                        Passed::Register(register) => self.word(giver, register.into(), lane),
                        Passed::Frame { offset, size } => {
                            let (bytes, _, fresh) = self.memory(actor, Space::Local, lane);
                            bytes.read(from.locals + offset + at, (size - at).min(8), fresh)
                        }
                    };
                    if let Passed::Frame { offset, size } = target {
                        let bytes = self.memory(actor, Space::Local, lane).0;
                        bytes.write(to.locals + offset + at, (size - at).min(8), words[lane]);
                    }
                }
                target.register().into_iter().for_each(|register| self.set(taker, register, Some(&words)));
            }
        }
    }
}

/// The origin of a result that has been made from `words`.
fn blame(words: impl IntoIterator<Item = Word>, is_computed: bool) -> Origin {
    let origins = words.into_iter().filter(|word| word.undefined != 0).map(|word| word.origin);
    let origin = origins.min_by_key(|origin| !origin.is_computed).unwrap_or_default();
    if is_computed { origin.computed() } else { origin }
}

/// Checks one store of `words`, of `size` bytes each, to global memory. Padding may go there beside what is defined.
fn check_published(actor: Actor, words: impl Iterator<Item = Word> + Clone, size: usize) -> Outcome {
    let ty = Int::unsigned(8 * size as u32);
    let words = words.map(|word| Word { undefined: ty.cut(word.undefined), ..word });
    let origin = blame(words.clone(), false);
    let is_used = origin.is_computed || words.into_iter().all(|word| word.undefined == ty.cut(u64::MAX));
    if is_used { origin.report(actor, "stores it in global memory") } else { Ok(()) }
}
