//! Finding the source line that gives a kernel a stack frame.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::pointers;
use crate::llvm::{Module, Opcode, Position, Value};

/// The name of libdevice's variables, which inlining adds to.
const LIBDEVICE_VARIABLE: &str = "libdevice";

/// Why a kernel has a stack frame.
#[derive(Serialize, Deserialize)]
pub(crate) enum Frame {
    /// This `file:line` keeps its largest variable on the stack.
    UsedAt(String),
    /// It prints, and so is not meant to be fast.
    Prints,
    /// Only libdevice needs the stack, as `sin` does for a huge angle. The user can't mend that.
    Libdevice,
}

/// Marks libdevice's variables, while they are still in its functions. Those are the ones with no source lines.
pub(super) fn excuse_libdevice(module: &Module) {
    let functions = module.functions().into_iter().filter(|function| function.source_line().is_none());
    let variables = functions.flat_map(Value::instructions).filter(|instruction| instruction.is(Opcode::Alloca));
    variables.for_each(|variable| variable.set_name(LIBDEVICE_VARIABLE));
}

pub(super) fn blame(module: &Module) -> BTreeMap<String, Frame> {
    module.kernels().into_iter().filter_map(|kernel| Some((kernel.name(), frame(module, kernel)?))).collect()
}

fn frame(module: &Module, kernel: Value) -> Option<Frame> {
    let callees = |function: Value| {
        function.instructions().into_iter().filter_map(Value::callee).filter(|callee| callee.is_function()).collect()
    };
    let functions = pointers::reachable(kernel, callees);
    if functions.iter().any(|function| function.name() == "vprintf") {
        return Some(Frame::Prints);
    }
    let variables = functions.into_iter().flat_map(Value::instructions).filter(|it| it.is(Opcode::Alloca));
    let (excused, own): (Vec<_>, Vec<_>) = variables.partition(|it| it.name().starts_with(LIBDEVICE_VARIABLE));
    // The back end copies to the stack a parameter that may be changed.
    let copied = kernel.parameters().into_iter().enumerate().filter_map(|(index, parameter)| {
        let attribute = |name| kernel.attribute(Position::Parameter(index), name);
        Some((attribute("byval").filter(|_| attribute("readonly").is_none())?.ty(), parameter))
    });
    let own = own.into_iter().map(|variable| (variable.allocated_type(), variable)).chain(copied);
    match own.max_by_key(|(ty, _)| module.size_of(*ty)) {
        Some((_, largest)) => cause(largest).map(Frame::UsedAt),
        None => (!excused.is_empty()).then_some(Frame::Libdevice),
    }
}

fn cause(variable: Value) -> Option<String> {
    let addresses = pointers::derived(variable);
    let is_computed = |address: &&Value| !address.operands().iter().skip(1).all(|operand| operand.is_constant());
    let computed = addresses[1..].iter().filter(is_computed).flat_map(|address| address.users());
    let any_use = addresses.iter().flat_map(|address| address.users());
    pointers::escapes(variable).into_iter().chain(computed).chain(any_use).find_map(Value::source_line)
}
