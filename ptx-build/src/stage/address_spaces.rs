//! Telling LLVM that the pointers which a kernel is given point to global memory, as all of a host's do.
//!
//! An access through such a pointer is then `ld.global`, which is faster than a generic `ld`.

use super::pointers;
use crate::llvm::{Builder, Kind, Module, Opcode, Position, Space, Value};

pub(super) fn mark_global(module: &Module) {
    for kernel in module.kernels() {
        let (mut by_value, mut plain) = (Vec::new(), Vec::new());
        for (index, parameter) in kernel.parameters().into_iter().enumerate() {
            let has = |name| kernel.attribute(Position::Parameter(index), name).is_some();
            match has("byval") {
                false => plain.push(parameter),
                // The kernel could store any pointer into one that it changes.
                true if has("readonly") => by_value.push(parameter),
                true => {}
            }
        }
        let instructions = kernel.instructions();
        for &value in plain.iter().chain(&instructions) {
            if value.ty().kind() == Kind::Pointer(Space::GENERIC) && is_from_host(value, &plain, &by_value) {
                let builder = Builder::before(if value.is_parameter() {
                    instructions[0]
                } else {
                    value.next().expect("a block ends in a branch")
                });
                let global = builder.cast_space(value, Space::GLOBAL);
                value.replace_uses(builder.cast_space(global, Space::GENERIC));
                global.set_operand(0, value);
            }
        }
    }
}

/// Whether `value` is a parameter or a part of one. rustc carries a small struct as an integer.
fn is_from_host(value: Value, plain: &[Value], by_value: &[Value]) -> bool {
    match value.opcode() {
        None => plain.contains(&value),
        Some(Opcode::Load) => by_value.contains(&pointers::base(value.operand(0))),
        Some(Opcode::IntegerToPointer | Opcode::IntegerResize | Opcode::ShiftRight | Opcode::Extract) => {
            is_from_host(value.operand(0), plain, by_value)
        }
        Some(_) => false,
    }
}
