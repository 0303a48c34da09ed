//! Keeping the back end from widening a shift into the sign bit.
//!
//! It takes `i64::from(x << 31)`, where the shift is known not to overflow, for a wide product with 2³¹. As a signed
//! 32-bit constant that is negative, so the result has the wrong sign.

use super::llvm::{Kind, Module, Opcode};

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
