//! Refusing a tensor map that is on the stack, where TMA can't read it.

use super::pointers;
use crate::error::{Error, Result};
use crate::llvm::{Kind, Module, Opcode, Position, Value};

pub(super) fn check_places(module: &Module) -> Result<()> {
    let takes_map = |call: &Value| {
        let template = call.callee().filter(|callee| callee.is_asm()).map(Value::template).unwrap_or_default();
        template.contains(".bulk.tensor") || template.contains(".bulk.prefetch.tensor")
    };
    let mut copies = module.instructions().into_iter().filter(takes_map);
    let on_stack = |argument: Value| pointers::reachable(argument, sources).into_iter().any(|it| is_stack(module, it));
    match copies.find(|copy| copy.arguments().into_iter().any(on_stack)) {
        Some(copy) => Err(Error::new(format!(
            "the tensor map at {} is a copy on the stack, where TMA can't read it; borrow the kernel's parameter itself, \
             which must be `Copy` and not `mut`, or pass a pointer to a map in global memory",
            copy.source_line().unwrap_or_else(|| format!("`{}`", copy.function().rust_name()))
        ))),
        None => Ok(()),
    }
}

/// The pointers that an address is made from.
fn sources(address: Value) -> Vec<Value> {
    match address.opcode() {
        None | Some(Opcode::Load | Opcode::Call | Opcode::IntegerCompare) => Vec::new(),
        Some(Opcode::Phi | Opcode::Select) => address.operands(),
        Some(_) => address.operands().into_iter().filter(|it| matches!(it.ty().kind(), Kind::Pointer(_))).collect(),
    }
}

/// The back end copies to the stack a parameter that may be changed.
fn is_stack(module: &Module, pointer: Value) -> bool {
    let is_copied = |kernel: Value| {
        let Some(index) = kernel.parameters().iter().position(|it| *it == pointer) else { return false };
        let has = |name| kernel.attribute(Position::Parameter(index), name).is_some();
        has("byval") && !has("readonly")
    };
    pointer.is(Opcode::Alloca) || pointer.is_parameter() && module.kernels().into_iter().any(is_copied)
}
