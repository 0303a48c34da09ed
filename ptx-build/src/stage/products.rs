//! Inlining all that a kernel with `wgmma` calls.
//!
//! A product's registers can't cross a call while it is in flight: ptxas would wait for each product on its own. LLVM
//! decides by size, and a function that starts a few products looks very large to it.

use super::pointers;
use crate::llvm::{Module, Position, Value};

pub(super) fn inline_callees(module: &Module) {
    for kernel in module.kernels() {
        let functions = pointers::reachable(kernel, inlinable_callees);
        if functions.iter().flat_map(|function| function.instructions()).any(is_product) {
            functions[1..].iter().for_each(|function| function.always_inline());
        }
    }
}

/// `#[inline(never)]` and `#[cold]` are heeded, which also leaves out panics.
fn inlinable_callees(function: Value) -> Vec<Value> {
    let may_inline = |callee: &Value| {
        let has = |name| callee.attribute(Position::Whole, name).is_some();
        callee.is_function() && callee.is_defined() && !has("noinline") && !has("cold")
    };
    function.instructions().into_iter().filter_map(Value::callee).filter(may_inline).collect()
}

pub(super) fn is_product(instruction: Value) -> bool {
    instruction.callee().is_some_and(|callee| callee.is_asm() && callee.template().contains("wgmma."))
}
