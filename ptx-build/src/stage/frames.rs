//! Finding the source line that gives a kernel a stack frame.

use std::collections::BTreeMap;

use super::llvm::{Module, Opcode, Value};
use super::pointers;

/// For each kernel that keeps a variable on the stack, the line that keeps its largest one there.
pub(super) fn blame(module: &Module) -> BTreeMap<String, String> {
    let callees = |function: Value| {
        function.instructions().into_iter().filter_map(Value::callee).filter(|callee| callee.is_function()).collect()
    };
    let line = |kernel: Value| {
        let instructions = pointers::reachable(kernel, callees).into_iter().flat_map(Value::instructions);
        let variables = instructions.filter(|instruction| instruction.is(Opcode::Alloca));
        cause(variables.max_by_key(|variable| module.size_of(variable.allocated_type()))?)
    };
    module.kernels().into_iter().filter_map(|kernel| Some((kernel.name(), line(kernel)?))).collect()
}

fn cause(variable: Value) -> Option<String> {
    let addresses = pointers::derived(variable);
    let is_computed = |address: &&Value| {
        **address != variable && !address.operands().iter().skip(1).all(|operand| operand.is_constant())
    };
    let computed = addresses.iter().filter(is_computed).flat_map(|address| address.users());
    let any_use = addresses.iter().flat_map(|address| address.users());
    pointers::escapes(variable).into_iter().chain(computed).chain(any_use).find_map(Value::source_line)
}
