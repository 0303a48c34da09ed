//! Converting a one-bit integer to a float.
//!
//! The optimiser makes one of `-i32::from(flag) as f32`. As a signed number it is 0 or -1, but on the way to a `bf16`
//! the back end takes it for 0 or 1.

use crate::error::Result;
use crate::llvm::snippets::Snippets;
use crate::llvm::{Kind, Module, Opcode};

pub(super) fn convert_by_choice(module: &Module) -> Result<()> {
    let mut snippets = Snippets::new(module);
    for conversion in module.instructions().into_iter().filter(|it| it.is(Opcode::SignedToFloat)) {
        let (truth, ty) = (conversion.operand(0), conversion.ty());
        if truth.ty().scalar().kind() == Kind::Integer(1) {
            let minus_one = if ty == ty.scalar() { "-1.0".to_owned() } else { format!("splat ({} -1.0)", ty.scalar()) };
            let choice = format!("select {} %a, {ty} {minus_one}, {ty} zeroinitializer", truth.ty());
            snippets.replace(conversion, &[truth], &format!("%result = {choice}\nret {ty} %result"));
        }
    }
    snippets.finish().map(drop)
}
