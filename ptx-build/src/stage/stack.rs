//! Making sure of enough stack for indirect calls, such as those of `core::fmt`.
//!
//! The driver gives a thread the stack that its direct calls need, or else 1 KiB, which formatting a float overflows.
//! So a kernel that may need more gets a call that is never made, of a function with a frame of that size.

use std::collections::HashMap;

use super::pointers;
use crate::error::Result;
use crate::llvm::snippets::Snippets;
use crate::llvm::{Module, Opcode, Value};

const DEFAULT_BYTES: u64 = 1024;

/// What ptxas may add to a frame, for the registers that it saves.
const SAVED_BYTES: u64 = 256;

pub(super) fn reserve(module: &Module) -> Result<()> {
    let functions = module.functions().into_iter();
    let pointed_to: Vec<_> = functions.filter(|it| it.is_defined() && it.users().len() > it.calls().len()).collect();
    let (mut snippets, mut reserves) = (Snippets::new(module), String::new());
    for (index, kernel) in module.kernels().into_iter().enumerate() {
        let direct = pointers::reachable(kernel, |function| callees(function, &[]));
        if !direct.iter().flat_map(|function| function.instructions()).any(is_indirect_call) {
            continue;
        }
        let bytes = depth(module, kernel, &pointed_to, &mut HashMap::new());
        if bytes <= DEFAULT_BYTES {
            continue;
        }
        reserves += &format!(
            "define internal void @reserve_stack_{index}(i32 %at) noinline {{
               %frame = alloca [{bytes} x i8]
               %byte = getelementptr i8, ptr %frame, i32 %at
               call void asm sideeffect \"st.volatile.u8 [$0], 0;\", \"l\"(ptr %byte)
               ret void
             }}\n"
        );
        let body = format!(
            "%multiprocessors = call i32 asm \"mov.u32 $0, %nsmid;\", \"=r\"()
             %is.none = icmp eq i32 %multiprocessors, 0
             br i1 %is.none, label %never, label %done
             never: call void @reserve_stack_{index}(i32 %multiprocessors)
             br label %done
             done: ret void"
        );
        let start = kernel.instructions().into_iter().find(|it| !it.is(Opcode::Alloca)).expect("a block has an end");
        snippets.insert(start, &[], kernel.result_type(), &body);
    }
    snippets.define(&reserves);
    snippets.finish().map(drop)
}

fn is_indirect_call(instruction: Value) -> bool {
    instruction.callee().is_some_and(|callee| !callee.is_function() && !callee.is_asm())
}

/// What `function` calls. An indirect call may reach any of `pointed_to` that takes its arguments.
fn callees(function: Value, pointed_to: &[Value]) -> Vec<Value> {
    let types = |values: Vec<Value>| values.into_iter().map(Value::ty).collect::<Vec<_>>();
    let targets = |call: Value| match is_indirect_call(call) {
        true => pointed_to.iter().copied().filter(|it| types(it.parameters()) == types(call.arguments())).collect(),
        false => Vec::from_iter(call.callee().filter(|callee| callee.is_function() && callee.is_defined())),
    };
    function.instructions().into_iter().flat_map(targets).collect()
}

/// The bytes of the deepest chain of calls from `function`, going round no circle. Recursion is the user's to allow for.
fn depth(module: &Module, function: Value, pointed_to: &[Value], known: &mut HashMap<Value, u64>) -> u64 {
    if let Some(&bytes) = known.get(&function) {
        return bytes;
    }
    known.insert(function, 0);
    let variables = function.instructions().into_iter().filter(|instruction| instruction.is(Opcode::Alloca));
    let own: u64 = variables.map(|variable| module.size_of(variable.allocated_type())).sum();
    let deepest =
        callees(function, pointed_to).into_iter().map(|callee| depth(module, callee, pointed_to, known)).max();
    let bytes = own + SAVED_BYTES + deepest.unwrap_or(0);
    known.insert(function, bytes);
    bytes
}
