//! Unrolling loops, above all those that keep an array out of registers.
//!
//! Registers can't be indexed, so an array stays in slow local memory until each of its indices is a constant. LLVM
//! decides by the size of the code alone, and leaves a loop of two large steps as it is.

use super::pointers;
use crate::llvm::{Block, Module, Opcode, Value};

/// An array of more bytes than this can't fit in a thread's 255 registers.
pub(super) const MOST_BYTES_IN_REGISTERS: u64 = 1024;

/// Unrolls loops that are only known to take few steps at most. That is all that LLVM can tell of `1..=3`.
pub(super) const SHORT_LOOPS: &str = "function(loop-unroll<O3;upperbound;no-partial;no-runtime;no-peeling>)";

/// Lets a loop that is unrolled in part grow as large as one that is unrolled whole, which is about what nvcc does.
/// LLVM's default for a GPU is a quarter of that, which leaves ptxas little work to overlap.
pub(super) const LONG_LOOPS: &str = "-unroll-partial-threshold=300";

pub(super) fn mark_loops_over_arrays(module: &Module) {
    for array in module.instructions().into_iter().filter(|instruction| instruction.is(Opcode::Alloca)) {
        if module.size_of(array.allocated_type()) <= MOST_BYTES_IN_REGISTERS && pointers::escapes(array).is_empty() {
            for counter in counters(array).unwrap_or_default() {
                // LLVM ignores this where the loop's length is not a constant.
                latches(counter).for_each(|latch| latch.terminator().set_loop_property("llvm.loop.unroll.full"));
            }
        }
    }
}

/// The phis that the addresses in `array` depend on. It gives nothing if they depend on more, such as on a load.
fn counters(array: Value) -> Option<Vec<Value>> {
    let mut counters = Vec::new();
    for address in pointers::derived(array) {
        for value in pointers::reachable(address, inputs) {
            match value.opcode() {
                Some(Opcode::Phi) if !counters.contains(&value) => counters.push(value),
                Some(Opcode::Alloca) => {}
                _ if value.is_constant() || !inputs(value).is_empty() => {}
                _ => return None,
            }
        }
    }
    Some(counters)
}

/// The operands of an instruction that gives a constant when they are constants.
fn inputs(value: Value) -> Vec<Value> {
    use Opcode::{
        Arithmetic, Call, Extract, IntegerCompare, IntegerResize, Offset, Phi, Select, ShiftLeft, ShiftRight,
        SignedDivide, SignedRemainder, UnsignedDivide, UnsignedRemainder,
    };
    match value.opcode() {
        Some(Call) if value.calls_named("llvm.") => value.arguments(),
        Some(
            Arithmetic | ShiftLeft | ShiftRight | UnsignedDivide | SignedDivide | UnsignedRemainder | SignedRemainder
            | IntegerResize | IntegerCompare | Extract | Offset | Select | Phi,
        ) => value.operands(),
        _ => Vec::new(),
    }
}

/// The blocks that give `phi` a value made from itself, and so end a step of its loop.
fn latches(phi: Value) -> impl Iterator<Item = Block> {
    let leads_back = move |value: Value| pointers::reachable(value, inputs).contains(&phi);
    phi.incoming().into_iter().filter(move |(value, _)| leads_back(*value)).map(|(_, block)| block)
}
