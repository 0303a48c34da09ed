//! Following pointers back to what they point into, and on to their uses.

use std::collections::HashSet;

use crate::llvm::{Opcode, Value};

/// What `pointer` is an offset from.
pub(super) fn base(mut pointer: Value) -> Value {
    while matches!(pointer.opcode(), Some(Opcode::Offset | Opcode::SpaceCast)) {
        pointer = pointer.operand(0);
    }
    pointer
}

/// `start`, and all that `next` leads to from it, once each and in a fixed order.
pub(super) fn reachable(start: Value, next: impl Fn(Value) -> Vec<Value>) -> Vec<Value> {
    let (mut found, mut seen, mut visited) = (vec![start], HashSet::from([start]), 0);
    while let Some(&value) = found.get(visited) {
        found.extend(next(value).into_iter().filter(|value| seen.insert(*value)));
        visited += 1;
    }
    found
}

fn is_derivation(user: &Value) -> bool {
    matches!(user.opcode(), Some(Opcode::Offset | Opcode::SpaceCast | Opcode::Phi | Opcode::Select))
}

/// `pointer`, and the pointers that are made from it.
pub(super) fn derived(pointer: Value) -> Vec<Value> {
    reachable(pointer, |value| value.users().into_iter().filter(is_derivation).collect())
}

/// Whether `pointer` is only loaded from, at some offsets.
pub(super) fn is_only_loaded(pointer: Value) -> bool {
    derived(pointer).into_iter().flat_map(Value::users).all(|user| user.is(Opcode::Load) || user.is(Opcode::Offset))
}

/// The instructions that let something other than a load, a store or a copy see `pointer`.
pub(super) fn escapes(pointer: Value) -> Vec<Value> {
    let is_escape = |pointer: Value, user: &Value| match user.opcode() {
        Some(Opcode::Load | Opcode::IntegerCompare) => false,
        Some(Opcode::Store) => user.operand(0) == pointer,
        _ => !is_derivation(user) && !user.calls_named("llvm."),
    };
    let escapes = |pointer: Value| pointer.users().into_iter().filter(move |user| is_escape(pointer, user));
    derived(pointer).into_iter().flat_map(escapes).collect()
}
