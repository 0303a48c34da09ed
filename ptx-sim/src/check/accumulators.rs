//! Guards the registers of a `wgmma`: a fence must come between any other access and it, and a wait before the next.
//!
//! Compilers copy such registers, and set them to constants, wherever they like, and ptxas undoes that. So a `mov` is no
//! access here, and its result takes over what is known of its source.

use ptx_model::ops::Compute;
use ptx_model::ops::matrix::Shape;

use crate::error::{FaultKind, Outcome, finding};
use crate::program::{Action, Asynchronous, Instruction, Step, Wgmma};
use crate::registers::{Computation, Register, Registers};
use crate::watch::{Actor, Event};

/// An instruction, after this many fences.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Moment {
    fences: u32,
    step: u32,
}

/// The latest product that has a register.
#[derive(Clone, Copy)]
struct Claim {
    number: usize,
    at: Moment,
    /// The product's, unless the register holds a part of A.
    sums: Option<Shape>,
    /// Whether the value has no other name, so that a write can't be meant to start a new one.
    is_sole: bool,
}

#[derive(Clone, Copy, Default)]
struct Usage {
    written: Option<Moment>,
    /// A read of a product's result.
    read: Option<Moment>,
    claim: Option<Claim>,
}

/// One warp's state.
#[derive(Default)]
pub(super) struct Accumulators {
    registers: Vec<Usage>,
    fences: u32,
    /// How many products it has issued, committed and waited for.
    issued: usize,
    committed: usize,
    finished: usize,
}

impl Accumulators {
    pub fn see(&mut self, step: &Step, actor: Actor, event: &Event) -> Outcome {
        match (event, &step.action) {
            (Event::IssueProduct, Action::Asynchronous(Asynchronous::Wgmma(wgmma), instruction)) => {
                self.issue(actor, wgmma, instruction)?;
            }
            (&Event::FinishProducts { end, .. }, _) => self.finished = self.finished.max(end),
            (Event::Step(..), _) if actor.lanes == 0 => {}
            (Event::Step(..), Action::Asynchronous(Asynchronous::Wgmma(_), _)) => {}
            (Event::Step(..), Action::Asynchronous(Asynchronous::FenceWgmma, _)) => self.fences += 1,
            (Event::Step(..), Action::Asynchronous(Asynchronous::CommitWgmma, _)) => self.committed = self.issued,
            (Event::Step(registers, _), Action::Compute(computation)) if computation.is_copy() => {
                self.copy(actor, computation, registers)?;
            }
            (Event::Step(..), action) => self.touch(actor, action)?,
            _ => {}
        }
        Ok(())
    }

    fn usage(&mut self, actor: Actor, register: Register) -> &mut Usage {
        let index = actor.frame + register.0 as usize;
        if index >= self.registers.len() {
            self.registers.resize(index + 1, Usage::default());
        }
        &mut self.registers[index]
    }

    fn in_flight(&self, usage: Usage) -> Option<Claim> {
        usage.claim.filter(|claim| claim.number >= self.finished)
    }

    fn now(&self, actor: Actor) -> Moment {
        Moment { fences: self.fences, step: actor.step as u32 }
    }

    fn touch(&mut self, actor: Actor, action: &Action) -> Outcome {
        let is_mov = matches!(action, Action::Compute(it) if matches!(it.operation(), Compute::Repack(_)));
        let mut written = Some(self.now(actor)).filter(|_| !is_mov);
        for register in action.inputs().iter().filter_map(|source| source.register()) {
            written = written.max(self.read(actor, register)?.written.filter(|_| is_mov));
        }
        action.outputs().try_for_each(|register| self.write(actor, register, Usage { written, ..Usage::default() }))
    }

    fn read(&mut self, actor: Actor, register: Register) -> Outcome<Usage> {
        let (usage, now) = (*self.usage(actor, register), self.now(actor));
        if let Some(claim) = self.in_flight(usage).filter(|claim| claim.sums.is_some()) {
            return self.too_soon(actor, claim, "a register is read while a `wgmma` may still write it", "reads it");
        }
        self.usage(actor, register).read = usage.claim.and(Some(now));
        Ok(usage)
    }

    fn write(&mut self, actor: Actor, register: Register, new: Usage) -> Outcome {
        let old = std::mem::replace(self.usage(actor, register), new);
        self.in_flight(old).filter(|claim| claim.is_sole).map_or(Ok(()), |claim| {
            self.too_soon(actor, claim, "a register is written while a `wgmma` may still use it", "writes it")
        })
    }

    fn copy(&mut self, actor: Actor, computation: &Computation, registers: &Registers) -> Outcome {
        let (source, Some(target)) = (computation.inputs()[0], computation.outputs()[0]) else { return Ok(()) };
        let usage = source.register().map_or(Usage::default(), |register| {
            let usage = self.usage(actor, register);
            usage.claim.iter_mut().for_each(|claim| claim.is_sole = false);
            *usage
        });
        if self.in_flight(usage).is_some() || registers.read(source) == registers.read(target.into()) {
            *self.usage(actor, target) = usage;
            return Ok(());
        }
        self.write(actor, target, usage)
    }

    fn issue(&mut self, actor: Actor, wgmma: &Wgmma, instruction: &Instruction) -> Outcome {
        let (count, at) = (instruction.outputs.len(), self.now(actor));
        let operands = &instruction.inputs[..count + if wgmma.a_in_registers { 4 } else { 0 }];
        for (index, register) in operands.iter().enumerate().filter_map(|(index, it)| Some((index, it.register()?))) {
            let (usage, sums) = (*self.usage(actor, register), (index < count).then_some(wgmma.shape));
            // Products of one shape may follow each other on the same sums, and any may share A.
            let other = usage.claim.filter(|claim| claim.sums != sums).map(|claim| claim.at);
            let latest = if sums.is_some() { usage.written.max(usage.read).max(other) } else { usage.written };
            if let Some(earlier) = latest.filter(|earlier| earlier.fences == self.fences) {
                let earlier = Actor { step: earlier.step as usize, ..actor }.witness("touches a register");
                let witnesses = [earlier, actor.witness("gives it to a `wgmma`, with no fence between the two")];
                return finding(FaultKind::Misuse, NO_FENCE, witnesses, "put `wgmma.fence` between them");
            }
            if sums.is_none() {
                self.read(actor, register)?;
            }
            let claim = Some(Claim { number: self.issued, at, sums, is_sole: true });
            *self.usage(actor, register) = Usage { claim, ..Usage::default() };
        }
        self.issued += 1;
        if self.fences == 0 {
            let witness = actor.witness("starts its warp's first `wgmma`");
            return finding(FaultKind::Misuse, NO_FENCE, [witness], "put `wgmma.fence` before it");
        }
        Ok(())
    }

    #[cold]
    fn too_soon<T>(&self, actor: Actor, claim: Claim, message: &str, note: &str) -> Outcome<T> {
        let help = match claim.number < self.committed {
            true => "wait for it with `wgmma.wait_group`",
            false => "commit it with `wgmma.commit_group`, and then wait for it with `wgmma.wait_group`",
        };
        let start = Actor { step: claim.at.step as usize, ..actor }.witness("starts the `wgmma`");
        finding(FaultKind::Misuse, message, [start, actor.witness(note)], help)
    }
}

const NO_FENCE: &str = "a `wgmma.fence` is missing";
