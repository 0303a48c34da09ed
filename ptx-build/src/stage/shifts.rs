//! Keeping the back end from two wrong ways of simplifying a shift.

use super::pointers;
use crate::error::Result;
use crate::llvm::snippets::Snippets;
use crate::llvm::{Kind, Module, Opcode, Value};

/// It takes `i64::from(x << 31)`, where the shift is known not to overflow, for a wide product with 2³¹. As a signed
/// 32-bit constant that is negative, so the result has the wrong sign.
pub(super) fn allow_wrap(module: &Module) {
    for shift in module.instructions().into_iter().filter(|instruction| instruction.is(Opcode::ShiftLeft)) {
        // A vector is split before that happens, and any of its lanes may be such a shift.
        let reaches_sign = match shift.ty().kind() {
            Kind::Integer(bits) => shift.operand(1).as_integer() == Some(u64::from(bits) - 1),
            _ => true,
        };
        if reaches_sign {
            shift.allow_signed_wrap();
        }
    }
}

/// It drops the test from `if n < 64 { x << n } else { 0 }`, since PTX's shifts give 0 for a count that is too large.
/// But they see only 32 bits of `n`. Once the count is masked, the back end no longer takes it for what was tested.
pub(super) fn keep_guards(module: &Module) -> Result<()> {
    let mut shifts = module.instructions();
    shifts.retain(|it| (it.is(Opcode::ShiftLeft) || it.is(Opcode::ShiftRight)) && has_wide_guard(it.operand(1)));
    let mut snippets = Snippets::new(module);
    for shift in shifts {
        let (ty, lane) = (shift.ty(), shift.ty().scalar());
        let Kind::Integer(bits) = lane.kind() else { continue };
        let mask = bits.next_power_of_two() - 1;
        let mask = if ty == lane { mask.to_string() } else { format!("splat ({lane} {mask})") };
        snippets.wrap_operand(shift, 1, &format!("%count = and {ty} %a, {mask}\nret {ty} %count"));
    }
    snippets.finish().map(drop)
}

fn has_wide_guard(count: Value) -> bool {
    let source = |value: Value| match value.opcode() {
        Some(Opcode::IntegerResize) => value.operands(),
        Some(Opcode::Arithmetic) if value.operand(1).is_constant() => vec![value.operand(0)],
        _ => Vec::new(),
    };
    let is_wide = |value: &Value| !value.is_constant() && matches!(value.ty().scalar().kind(), Kind::Integer(33..));
    let wide = pointers::reachable(count, source).into_iter().filter(is_wide);
    wide.flat_map(Value::users).any(|user| user.is(Opcode::IntegerCompare))
}
