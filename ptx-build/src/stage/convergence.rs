//! Keeping barriers and warp collectives where they are written.
//!
//! Threads must reach the same copy of such an instruction. An optimiser that doesn't know this copies it into both
//! arms of a branch, which hangs the GPU. rustc can't say which calls are convergent, so everything that might hold a
//! collective is marked here. LLVM takes the mark off each function that turns out to hold none.

use crate::llvm::{Attribute, Module, Position};

pub(super) fn mark(module: &Module) {
    let convergent = Attribute::flag("convergent");
    for function in module.functions().into_iter().filter(|function| function.is_defined()) {
        function.add_attribute(Position::Whole, convergent);
        for call in function.instructions() {
            let Some(callee) = call.callee() else { continue };
            // A pure `asm!` is left free to be merged and hoisted.
            if callee.is_asm_with_side_effects() || !(callee.is_asm() || callee.is_function()) {
                call.add_attribute(Position::Whole, convergent);
            }
        }
    }
}
