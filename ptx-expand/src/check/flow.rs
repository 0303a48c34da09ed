//! Follows values through the block's branches: what must have been written by each point, and what may have been.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use fixedbitset::FixedBitSet;
use ptx_isa::Role;

use crate::block::{Access, Block, Instruction};
use crate::error::Error;

/// Sets of registers, with the carry flag as one more.
#[derive(Clone, PartialEq)]
struct Written {
    surely: FixedBitSet,
    maybe: FixedBitSet,
}

impl Written {
    /// Takes in another path, and says whether that changed anything.
    fn join(&mut self, other: &Self) -> bool {
        let before = self.clone();
        self.surely.intersect_with(&other.surely);
        self.maybe.union_with(&other.maybe);
        *self != before
    }
}

struct Flow<'a> {
    block: &'a Block,
    /// Where each run of instructions with no branch in or out starts, and last, where the block ends.
    starts: Vec<usize>,
    /// For each instruction, its accesses.
    accesses: Vec<&'a [Access]>,
    carry: usize,
}

/// Marks the registers that need an initial value, and reports reads of what nothing could have written.
pub(super) fn follow(block: &mut Block) -> Vec<Error> {
    let flow = Flow::new(block);
    let (mut needed, mut errors) = (Vec::new(), Vec::new());
    let entries = flow.solve();
    // A mistake in a loop's body is reported for its first round only.
    let mut reported = HashSet::new();
    let mut report = |error: Error, key: &str| {
        if reported.insert(format!("{:?}{}", error.span, key.split('[').next().unwrap_or(key))) {
            errors.push(error);
        }
    };
    for (run, entry) in entries.iter().enumerate() {
        let Some(mut written) = entry.clone() else { continue };
        // `@p add.cc` sets the carry flag for a later `@p addc`, while `p` stays as it is.
        let mut carry_guard = None;
        for index in flow.run(run) {
            let instruction = &block.instructions[index];
            for access in flow.accesses[index].iter().filter(|access| access.role != Role::Out) {
                for register in access.registers() {
                    match &block.registers[register].name {
                        _ if written.surely.contains(register) => {}
                        Some(name) if !written.maybe.contains(register) && !access.is_guess => {
                            let message =
                                format!("`{name}` is read before anything has written it; give it a value first");
                            report(Error::new(access.range, message), name);
                            written.surely.insert(register);
                        }
                        _ => needed.push(register),
                    }
                }
            }
            if let Some(error) = flow.double_write(index) {
                report(error, "");
            }
            let guard = block.guard(instruction);
            if instruction.effects.reads_carry
                && !written.surely.contains(flow.carry)
                && (guard.is_none() || guard != carry_guard)
            {
                report(unset_carry(instruction, written.maybe.contains(flow.carry)), "");
                written.surely.insert(flow.carry);
            }
            if instruction.effects.writes_carry {
                carry_guard = guard;
            }
            carry_guard =
                carry_guard.filter(|(guard, _)| !flow.writes(index).any(|access| access.registers().contains(guard)));
            flow.apply(index, &mut written);
        }
    }
    if let Some(Some(exit)) = entries.last() {
        for (index, register) in block.registers.iter_mut().enumerate() {
            register.may_keep_value = !exit.surely.contains(index);
        }
    }
    for register in needed {
        block.registers[register].needs_initial_value = true;
    }
    errors
}

fn unset_carry(instruction: &Instruction, on_some_paths: bool) -> Error {
    let problem = match on_some_paths {
        true => "which a guard or a branch may have left unset; set it on every path",
        false => {
            "which nothing in this block has set, and which doesn't outlive a block; put the whole chain in one \
                  block, or use the wrappers in `ptx_runtime::carry`"
        }
    };
    Error::new(instruction.range, format!("`{}` reads the carry flag, {problem}", instruction.mnemonic))
}

impl<'a> Flow<'a> {
    fn new(block: &'a Block) -> Self {
        let end = block.instructions.len();
        let labelled: FixedBitSet = block.labels.iter().copied().collect();
        let leaves = |instruction: &Instruction| instruction.label().is_some() || instruction.effects.stops;
        let is_start = |&index: &usize| {
            index == 0 || index == end || labelled.contains(index) || leaves(&block.instructions[index - 1])
        };
        let mut accesses = vec![&block.accesses[..0]; end];
        for run in block.accesses.chunk_by(|a, b| a.instruction == b.instruction) {
            accesses[run[0].instruction] = run;
        }
        Self { block, starts: (0..end + 1).filter(is_start).collect(), accesses, carry: block.registers.len() }
    }

    fn run(&self, run: usize) -> Range<usize> {
        self.starts[run]..self.starts.get(run + 1).copied().unwrap_or(self.starts[run])
    }

    /// What an instruction writes when it runs.
    fn writes(&self, index: usize) -> impl Iterator<Item = &Access> {
        self.accesses[index].iter().filter(|access| access.role != Role::In)
    }

    /// PTX doesn't say which of an instruction's two writes to one register wins.
    fn double_write(&self, index: usize) -> Option<Error> {
        let mut seen = HashSet::new();
        let mut writes = self.writes(index).filter(|access| !access.is_guess);
        let second = writes.find(|access| !access.registers().all(|register| seen.insert(register)))?;
        let mnemonic = &self.block.instructions[index].mnemonic;
        Some(Error::new(
            second.range,
            format!(
                "`{mnemonic}` writes this twice, and PTX doesn't say which value stays; give each result its own place"
            ),
        ))
    }

    fn apply(&self, index: usize, written: &mut Written) {
        let instruction = &self.block.instructions[index];
        let registers = self.writes(index).flat_map(|access| access.registers().map(|it| (it, access.is_guess)));
        for (register, is_guess) in registers.chain(instruction.effects.writes_carry.then_some((self.carry, false))) {
            written.maybe.insert(register);
            if instruction.guard.is_none() && !is_guess {
                written.surely.insert(register);
            }
        }
    }

    fn successors(&self, run: usize) -> impl Iterator<Item = usize> {
        let last = self.run(run).last().map(|index| &self.block.instructions[index]);
        let goes_on = last.is_some_and(|last| {
            last.guard.is_some() || last.unchecked || !(last.effects.stops || last.label().is_some())
        });
        let target = last
            .and_then(Instruction::label)
            .map(|label| self.starts.partition_point(|start| *start < self.block.labels[label]));
        goes_on.then_some(run + 1).into_iter().chain(target)
    }

    /// What has been written on entry to each run; `None` where no path leads.
    fn solve(&self) -> Vec<Option<Written>> {
        let nothing = FixedBitSet::with_capacity(self.carry + 1);
        let mut entries = vec![None; self.starts.len()];
        entries[0] = Some(Written { surely: nothing.clone(), maybe: nothing });
        let mut pending = BTreeSet::from([0]);
        while let Some(run) = pending.pop_first() {
            let Some(mut written) = entries[run].clone() else { continue };
            for index in self.run(run) {
                self.apply(index, &mut written);
            }
            for next in self.successors(run) {
                let is_new = entries[next].is_none();
                if entries[next].get_or_insert_with(|| written.clone()).join(&written) || is_new {
                    pending.insert(next);
                }
            }
        }
        entries
    }
}
