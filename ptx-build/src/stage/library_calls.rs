//! Calling compiler_builtins for the operations that a GPU has no instruction for.
//!
//! Other back ends do this by themselves. This one refuses a cast between a float and a 128-bit integer, divides such
//! integers a bit at a time, and takes `a - trunc(a / b) * b` for `a % b`, which is wrong once the quotient is rounded.

use crate::error::Result;
use crate::llvm::snippets::{self, Snippets};
use crate::llvm::{Kind, Module, Opcode, Value};

pub(super) fn insert(module: &Module) -> Result<()> {
    let mut snippets = Snippets::new(module);
    for instruction in module.instructions() {
        let Some(routine) = routine(instruction) else { continue };
        let operands = if instruction.is(Opcode::Call) { instruction.arguments() } else { instruction.operands() };
        let (result, arguments) = (instruction.ty(), snippets::list(&operands));
        let call = snippets.call(result, routine, &arguments);
        snippets.replace(instruction, &operands, &format!("%result = {call}\nret {result} %result"));
    }
    snippets.finish().map(drop)
}

fn routine(instruction: Value) -> Option<&'static str> {
    const WIDE: Kind = Kind::Integer(128);
    let opcode = match instruction.opcode()? {
        // The routines saturate, as Rust's casts do.
        _ if instruction.calls_named("llvm.fptoui.sat.") => Opcode::FloatToUnsigned,
        _ if instruction.calls_named("llvm.fptosi.sat.") => Opcode::FloatToSigned,
        opcode => opcode,
    };
    Some(match (opcode, instruction.operands().first()?.ty().kind(), instruction.ty().kind()) {
        (Opcode::FloatRemainder, _, Kind::Float(32)) => "fmodf",
        (Opcode::FloatRemainder, _, Kind::Float(64)) => "fmod",
        (Opcode::UnsignedDivide, _, WIDE) => "__udivti3",
        (Opcode::SignedDivide, _, WIDE) => "__divti3",
        (Opcode::UnsignedRemainder, _, WIDE) => "__umodti3",
        (Opcode::SignedRemainder, _, WIDE) => "__modti3",
        (Opcode::UnsignedToFloat, WIDE, Kind::Float(32)) => "__floatuntisf",
        (Opcode::UnsignedToFloat, WIDE, Kind::Float(64)) => "__floatuntidf",
        (Opcode::SignedToFloat, WIDE, Kind::Float(32)) => "__floattisf",
        (Opcode::SignedToFloat, WIDE, Kind::Float(64)) => "__floattidf",
        (Opcode::FloatToUnsigned, Kind::Float(32), WIDE) => "__fixunssfti",
        (Opcode::FloatToUnsigned, Kind::Float(64), WIDE) => "__fixunsdfti",
        (Opcode::FloatToSigned, Kind::Float(32), WIDE) => "__fixsfti",
        (Opcode::FloatToSigned, Kind::Float(64), WIDE) => "__fixdfti",
        _ => return None,
    })
}
