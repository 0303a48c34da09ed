//! A module once it is read: functions of decoded steps, variables and source lines.

mod code;
mod lines;
mod linked;
mod step;

pub(crate) use code::{Body, Builtin, Function, Program};
pub use code::{Directives, Parameter};
pub(crate) use lines::Site;
pub(crate) use linked::Linked;
pub(crate) use step::{
    Action, Asynchronous, Bulk, Call, Callee, Destination, Field, Guard, Instruction, Mbarrier, Passed, Step,
    TensorCopy, Wgmma, WmmaTransfer,
};
