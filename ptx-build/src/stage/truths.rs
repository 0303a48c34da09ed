//! Converting a one-bit integer to a float.
//!
//! The optimiser makes one of `i32::from(flag) as f32`, and of its negation. As a signed number the bit is 0 or -1, but
//! on the way to a `bf16` the back end takes it for 0 or 1. As an unsigned one it is converted rightly, but ptxas 13 can
//! take the float for the integer that it came from. A choice between two constants avoids both.

use crate::error::Result;
use crate::llvm::snippets::Snippets;
use crate::llvm::{Kind, Module, Opcode};

pub(super) fn convert_by_choice(module: &Module) -> Result<()> {
    let mut snippets = Snippets::new(module);
    for conversion in module.instructions() {
        let set = match conversion.opcode() {
            Some(Opcode::SignedToFloat) => "-1.0",
            Some(Opcode::UnsignedToFloat) => "1.0",
            _ => continue,
        };
        let (truth, ty) = (conversion.operand(0), conversion.ty());
        if truth.ty().scalar().kind() == Kind::Integer(1) {
            let set = if ty == ty.scalar() { set.to_owned() } else { format!("splat ({} {set})", ty.scalar()) };
            let choice = format!("select {} %a, {ty} {set}, {ty} zeroinitializer", truth.ty());
            snippets.replace(conversion, &[truth], &format!("%result = {choice}\nret {ty} %result"));
        }
    }
    snippets.finish().map(drop)
}
