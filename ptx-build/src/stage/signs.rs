//! Changing a float's sign and none of its other bits.
//!
//! Rust promises that of `-x` and `x.abs()`, and LLVM also turns masks of a float's bits into those. But PTX's `neg`
//! and `abs` may give any NaN for a NaN. They cost nothing before more arithmetic, so they stay where no one can tell.

use super::pointers;
use crate::error::Result;
use crate::llvm::snippets::Snippets;
use crate::llvm::{Kind, Module, Opcode, Value};

pub(super) fn keep_nan_bits(module: &Module) -> Result<()> {
    let mut observed = module.instructions();
    observed.retain(|instruction| changes_sign(*instruction) && bits_are_seen(*instruction));
    let mut snippets = Snippets::new(module);
    for instruction in observed {
        let ty = instruction.ty();
        let Kind::Float(bits) = ty.scalar().kind() else { continue };
        let (lanes, sign) = (if let Kind::Vector(lanes) = ty.kind() { lanes } else { 1 }, 1_u64 << (bits - 1));
        let (operation, mask) = if instruction.is(Opcode::FloatNegate) { ("xor", sign) } else { ("and", sign - 1) };
        let (integers, register) = (format!("<{lanes} x i{bits}>"), ['h', 'r', 'l'][bits.ilog2() as usize - 4]);
        // The back end would turn a mask that it could see back into the instruction.
        let body = format!(
            "%mask = call i{bits} asm \"mov.b{bits} $0, {mask:#x};\", \"={register}\"() memory(none) nounwind willreturn
             %first = insertelement {integers} poison, i{bits} %mask, i32 0
             %masks = shufflevector {integers} %first, {integers} poison, <{lanes} x i32> zeroinitializer
             %old = bitcast {ty} %a to {integers}
             %new = {operation} {integers} %old, %masks
             %result = bitcast {integers} %new to {ty}
             ret {ty} %result"
        );
        snippets.replace(instruction, &[instruction.operand(0)], &body);
    }
    snippets.finish().map(drop)
}

fn changes_sign(instruction: Value) -> bool {
    instruction.is(Opcode::FloatNegate) || instruction.calls_named("llvm.fabs.")
}

fn passes_bits_on(instruction: &Value) -> bool {
    matches!(instruction.opcode(), Some(Opcode::Phi | Opcode::Select | Opcode::Extract))
        || changes_sign(*instruction)
        || instruction.calls_named("llvm.copysign.")
}

/// Whether anything but arithmetic uses the float.
pub(super) fn bits_are_seen(value: Value) -> bool {
    use Opcode::{FloatArithmetic, FloatCompare, FloatResize, FloatToSigned, FloatToUnsigned};
    let is_arithmetic = |user: &Value| {
        matches!(user.opcode(), Some(FloatArithmetic | FloatCompare | FloatResize | FloatToSigned | FloatToUnsigned))
            || user.calls_named("llvm.")
    };
    let copies = pointers::reachable(value, |value| value.users().into_iter().filter(passes_bits_on).collect());
    copies.into_iter().flat_map(Value::users).any(|user| !is_arithmetic(&user) && !passes_bits_on(&user))
}
