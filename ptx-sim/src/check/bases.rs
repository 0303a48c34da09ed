//! Holds each access to the buffer that its pointer was derived from.
//!
//! Gaps between buffers catch an access just outside one. For those that jump the gap, a pass over each function finds
//! the registers that can only hold one argument of the kernel, or one variable's address, plus some number.

use ptx_model::decode::{Access, Operation, Space};
use ptx_model::ops::float::Convert;
use ptx_model::ops::{Compute, Integer, IntegerOp};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::{FaultKind, Outcome, finding};
use crate::program::{Action, Asynchronous, Body, Builtin, Destination, Instruction, Linked, Passed, Program};
use crate::registers::{Computation, Register, Source};
use crate::watch::{Actor, Event, Manner};

/// A function whose bases have not settled after this many passes goes unchecked.
const MOST_PASSES: usize = 16;

/// What a value is derived from.
#[derive(Clone, Copy, PartialEq)]
enum Base {
    /// No step that has been seen so far writes it.
    Unset,
    /// It is a number, or a pointer that came through memory or a call.
    Nothing,
    /// The allocation that [`Region::allocation`](crate::memory::Region::allocation) names so.
    Allocation(u64),
    Mixed,
}

impl Base {
    /// That of a value which is one or the other.
    fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unset, base) | (base, Self::Unset) => base,
            _ if self == other => self,
            _ => Self::Mixed,
        }
    }

    fn plus(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unset, _) | (_, Self::Unset) => Self::Unset,
            (Self::Nothing, base) | (base, Self::Nothing) => base,
            _ => Self::Mixed,
        }
    }

    /// That of any other function of it.
    fn blurred(self) -> Self {
        if let Self::Allocation(_) = self { Self::Mixed } else { self }
    }
}

pub(super) struct Bases {
    /// The allocation that each load, store and atomic must stay in, by its step, where that is known.
    of_steps: FxHashMap<usize, u64>,
    /// All of global memory that the kernel can write, if that is known.
    written: Option<FxHashSet<u64>>,
}

impl Bases {
    pub fn new(program: &Program, linked: &Linked, parameters: &[u8]) -> Self {
        let analyse = |body: &Body| {
            let registers = vec![Base::Unset; body.registers];
            Analysis { program, linked, parameters, registers, recent: FxHashMap::default() }.run(body)
        };
        let of_steps: FxHashMap<usize, u64> = linked.bodies(program).flat_map(analyse).collect();
        let steps = linked.bodies(program).flat_map(|body| body.start..body.end);
        let frees = program.functions.iter().any(|function| function.builtin == Some(Builtin::Free));
        let writers = steps.filter(|&step| may_write_global(&program.steps[step].action, frees));
        Self { written: writers.map(|step| of_steps.get(&step).copied()).collect(), of_steps }
    }

    /// Whether an event is a read of a buffer that no thread can write, and so can't be part of a race.
    #[inline]
    pub fn is_harmless(&self, event: &Event) -> bool {
        let (Event::Access(accesses), Some(written)) = (event, &self.written) else { return false };
        (accesses.manner, accesses.space) == (Manner::Load, Space::Global)
            && accesses.allocation.is_some_and(|allocation| !written.contains(&allocation))
    }

    #[inline]
    pub fn see(&self, actor: Actor, event: &Event) -> Outcome {
        match event {
            Event::Access(accesses)
                if accesses
                    .allocation
                    .is_some_and(|found| self.of_steps.get(&actor.step).is_some_and(|&own| own != found)) =>
            {
                let what = if accesses.space == Space::Shared { "shared variable" } else { "buffer" };
                finding(
                    FaultKind::Address,
                    format!("the access is out of bounds: it goes past one {what}, and lands in another"),
                    [actor.witness("")],
                    "check the index, or take the pointer from the memory that is meant",
                )
            }
            _ => Ok(()),
        }
    }
}

/// A call may if the module `frees`, which counts as a write.
fn may_write_global(action: &Action, frees: bool) -> bool {
    use Asynchronous::{Bulk, CopyMap, ReplaceField, Tensor, Wmma};
    match action {
        Action::Common(Operation::Store(access) | Operation::Atomic(access, _), _) => {
            matches!(access.space, Space::Generic | Space::Global)
        }
        Action::Asynchronous(Bulk(copy), _) => copy.destination == Destination::Global,
        Action::Asynchronous(Tensor(copy), _) => copy.destination == Destination::Global,
        Action::Asynchronous(Wmma(_), instruction) => instruction.outputs.is_empty(),
        Action::Asynchronous(CopyMap | ReplaceField(..), _) => true,
        Action::Call(_) => frees,
        _ => false,
    }
}

/// That of one function.
struct Analysis<'a> {
    program: &'a Program,
    linked: &'a Linked,
    parameters: &'a [u8],
    /// Of all that each register may ever hold.
    registers: Vec<Base>,
    /// Of what has been written since the last label.
    recent: FxHashMap<u32, Base>,
}

impl Analysis<'_> {
    fn run(mut self, body: &Body) -> Vec<(usize, u64)> {
        let steps = &self.program.steps[body.start..body.end];
        let labels: FxHashSet<usize> = steps.iter().flat_map(|step| step.action.targets()).copied().collect();
        for register in body.arguments.iter().filter_map(Passed::register) {
            self.registers[register.0 as usize] = Base::Nothing;
        }
        for _ in 0..MOST_PASSES {
            let (before, mut found) = (self.registers.clone(), Vec::new());
            self.recent.clear();
            for (index, step) in (body.start..).zip(steps) {
                if labels.contains(&index) {
                    self.recent.clear();
                }
                if let Action::Common(Operation::Load(_) | Operation::Store(_) | Operation::Atomic(..), it) =
                    &step.action
                    && let Base::Allocation(allocation) = self.of(it.inputs[0])
                {
                    found.push((index, allocation));
                }
                self.follow(&step.action, step.guard.is_some());
            }
            if self.registers == before {
                return found;
            }
        }
        Vec::new()
    }

    fn follow(&mut self, action: &Action, is_guarded: bool) {
        let base = match action {
            Action::Compute(computation) => self.of_result(computation),
            &Action::SharedAddress(index, _) => Base::Allocation(self.linked.shared.offsets[index].into()),
            Action::Common(Operation::Load(Access { space: Space::Param, size: 8, .. }), instruction) => {
                for (index, register) in instruction.outputs.iter().enumerate() {
                    let base = self.of_parameter(instruction, index).unwrap_or(Base::Nothing);
                    register.iter().for_each(|&register| self.set(register, base, is_guarded));
                }
                return;
            }
            Action::Common(Operation::Load(_) | Operation::Atomic(..), _) => Base::Nothing,
            _ => self.of_any(action.inputs()),
        };
        action.outputs().for_each(|register| self.set(register, base, is_guarded));
    }

    fn set(&mut self, register: Register, base: Base, is_guarded: bool) {
        let base = if is_guarded { base.or(self.of(register.into())) } else { base };
        let all = &mut self.registers[register.0 as usize];
        *all = all.or(base);
        self.recent.insert(register.0, base);
    }

    fn of(&self, source: Source) -> Base {
        match source.register() {
            Some(Register(index)) => self.recent.get(&index).copied().unwrap_or(self.registers[index as usize]),
            None => self.program.constant(source).map_or(Base::Nothing, |value| self.of_address(value)),
        }
    }

    fn of_address(&self, address: u64) -> Base {
        let allocation = (address >= 4096).then(|| self.program.device.find(address)).flatten();
        allocation.map_or(Base::Nothing, |allocation| Base::Allocation(allocation.range().start))
    }

    fn of_parameter(&self, load: &Instruction, index: usize) -> Option<Base> {
        let offset = self.program.parameter_offset(load)? + 8 * index;
        Some(self.of_address(u64::from_le_bytes(*self.parameters.get(offset..)?.first_chunk()?)))
    }

    /// That of an arbitrary function of `inputs`.
    fn of_any(&self, inputs: &[Source]) -> Base {
        let is_mixed = inputs.iter().any(|&source| self.of(source).blurred() == Base::Mixed);
        if is_mixed { Base::Mixed } else { Base::Nothing }
    }

    fn of_result(&self, computation: &Computation) -> Base {
        let (inputs, of) = (computation.inputs(), |index: usize| self.of(computation.inputs()[index]));
        match computation.operation() {
            _ if computation.is_copy() => of(0),
            Compute::Convert(Convert::Integers { .. }) => of(0),
            Compute::Select(_) => of(0).or(of(1)),
            Compute::Compare(_) => Base::Nothing,
            Compute::Integer(Integer { op: IntegerOp::Add, .. }) => of(0).plus(of(1)),
            Compute::Integer(Integer { op: IntegerOp::Mad(_), .. }) => self.of_any(&inputs[..2]).plus(of(2)),
            // A register may hold another pointer, and then the difference is a number.
            Compute::Integer(Integer { op: IntegerOp::Sub, .. }) if inputs[1].register().is_none() => {
                of(0).plus(of(1).blurred())
            }
            _ => self.of_any(inputs),
        }
    }
}
