//! Keeping `core`'s formatting of floats off the stack.
//!
//! `core::fmt` looks recursive to ptxas, so the driver gives a kernel that uses it only the default stack of 1 KiB.
//! Formatting a float needs more than twice that for its buffers, so those go on the heap.

use crate::error::Result;
use crate::llvm::snippets::Snippets;
use crate::llvm::{Block, Module, Opcode, Type, Value};

/// Parts of the paths of the functions that do it.
const FLOAT_FORMATTING: [&str; 2] = ["core::fmt::float::", "::flt2dec::"];

/// A smaller variable is not worth a call of `malloc`.
const LEAST_BYTES: u64 = 128;

pub(super) fn move_buffers_to_heap(module: &Module) -> Result<()> {
    let mut snippets = Snippets::new(module);
    let formats_floats = |function: &Value| FLOAT_FORMATTING.iter().any(|part| function.rust_name().contains(part));
    for function in module.functions().into_iter().filter(formats_floats) {
        let (variables, code): (Vec<_>, Vec<_>) =
            function.instructions().into_iter().partition(|it| it.is(Opcode::Alloca));
        let Some(&start) = code.iter().find(|it| !it.calls_named("llvm.lifetime.")) else { continue };
        let exits: Vec<_> =
            function.blocks().into_iter().map(Block::terminator).filter(|it| it.successors().is_empty()).collect();
        for variable in variables {
            let bytes = module.size_of(variable.allocated_type());
            if bytes < LEAST_BYTES {
                continue;
            }
            let allocate = format!(
                "%size = add i64 0, {bytes}
                 %block = {}
                 %is.null = icmp eq ptr %block, null
                 br i1 %is.null, label %failed, label %done
                 failed: call void @llvm.trap() unreachable
                 done: ret ptr %block",
                snippets.call("ptr", "malloc", "i64 %size")
            );
            let free = format!("{}\nret void", snippets.call("void", "free", "ptr %a"));
            let block = snippets.insert(start, &[], variable.ty(), &allocate);
            for &exit in &exits {
                snippets.insert(exit, &[block], Type::void(), &free);
            }
            variable.replace_variable(block);
        }
    }
    snippets.finish().map(drop)
}
