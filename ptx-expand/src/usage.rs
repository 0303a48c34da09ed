//! What a checked block does with its Rust operands, for `cargo ptx port`.

use proc_macro2::Span;
use ptx_isa::Role;

use crate::block::{Expression, RustOperand};
use crate::{Block, RustSlot};

/// How a block uses one Rust variable.
pub struct Usage {
    /// The variable.
    pub name: String,
    /// One place where it stands.
    pub span: Span,
    /// Each different slot that it stands in, with words such as "operand 2 of `add.u32`". None for an immediate.
    pub slots: Vec<(RustSlot, String)>,
    /// Whether the block needs the value that it had before.
    pub is_read: bool,
    /// The index of the first instruction that writes it. In a block with a loop, that counts as 0.
    pub first_write: Option<usize>,
    /// The index of the last instruction that reads it. In a block with a loop, that counts as one more.
    pub last_read: Option<usize>,
}

impl Block {
    /// The operands that start with a variable, then the immediates that do.
    pub fn usage(&self) -> Vec<Usage> {
        let blank = |expression: &Expression| {
            let name = expression.expr.place.name()?;
            let (name, span) = (name.text.clone(), name.range.first);
            Some(Usage { name, span, slots: Vec::new(), is_read: true, first_write: None, last_read: None })
        };
        let has_loop = self.has_loop();
        let variable = |operand: &RustOperand| {
            let without = |role: Role| {
                let own = self.accesses.iter().filter(|access| access.register == operand.register);
                own.filter(move |access| access.role != role).map(|access| access.instruction)
            };
            Some(Usage {
                slots: operand.checks.iter().map(|check| (check.slot.clone(), check.position.to_string())).collect(),
                is_read: operand.is_read,
                first_write: without(Role::In).min().map(|index| if has_loop { 0 } else { index }),
                last_read: without(Role::Out).max().map(|index| index + usize::from(has_loop)),
                ..blank(&operand.expression)?
            })
        };
        let immediates = self.constants.iter().filter_map(|constant| blank(&constant.expression));
        self.operands.iter().filter_map(variable).chain(immediates).collect()
    }

    /// Whether it loads from memory, and may be merged or moved as a Rust read may.
    pub fn is_plain_load(&self) -> bool {
        self.is_pure() && self.any(|effects| effects.reads_memory)
    }

    /// Whether an invocation must stand in `unsafe`.
    pub fn is_unsafe(&self) -> bool {
        self.any(|effects| !effects.safe)
    }
}
