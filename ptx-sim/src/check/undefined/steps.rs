//! Moves undefined bits as each instruction moves its data, and knows which operands count as a use.

use ptx_model::decode::{Operation, Space};
use ptx_model::ops::float::Convert;
use ptx_model::ops::matrix::Squares;
use ptx_model::ops::{Collective, Compute, Lanes, lanes};

use super::probe::undefined_results;
use super::values::Values;
use super::word::{Origin, Reason, Word, Words, blame};
use crate::error::Outcome;
use crate::program::{Action, Asynchronous, Passed, Step};
use crate::registers::{Computation, Registers};
use crate::watch::{Actor, Event, Places};

impl Values {
    #[inline]
    pub fn see(&mut self, steps: &[Step], actor: Actor, event: &Event) -> Outcome {
        match *event {
            Event::Step(registers, guarded) if self.has_undefined() => {
                return self.step(&steps[actor.step], actor, registers, guarded);
            }
            Event::Access(accesses) => return self.access(&steps[actor.step].action, actor, accesses),
            Event::Joint(groups, inputs) => return self.joint(steps, actor, groups, inputs),
            Event::Copy(copy) => return self.copy(actor, copy),
            Event::FinishProducts { reads, .. } => return self.check_products(actor, reads),
            Event::Enter(frame) => self.enter(actor, frame),
            Event::Pass { from, to } => self.pass(actor, from, to),
            _ => {}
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

    /// A collective, `mma` or `movmatrix`, whose lanes are those of `all`.
    fn joint(&mut self, steps: &[Step], all: Actor, groups: &[Actor], inputs: &[Lanes]) -> Outcome {
        let Action::Common(operation, _) = steps[all.step].action else { return Ok(()) };
        if !self.has_undefined() && (all.lanes == u32::MAX || !matches!(operation, Operation::Collective(_))) {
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
