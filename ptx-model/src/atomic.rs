//! Atomics and reductions. They are atomic among the host's threads too.

use ptx_isa::{Kind, Type};

use crate::instruction::Instruction;
use crate::memory::Access;
use crate::semantics::{Semantics, extend};
use crate::{float, launch};

/// The new value, from the old one and the operands.
type Operation = Box<dyn Fn(i128, i128, i128) -> i128 + Send + Sync>;

pub(crate) fn decode(instruction: &Instruction) -> Option<Semantics> {
    let name = instruction.find(&["and", "or", "xor", "add", "inc", "dec", "min", "max", "exch", "cas"])?;
    if instruction.has("async") {
        return None;
    }
    let (access, ty) = (Access::new(instruction), instruction.types[0]);
    let [in_global, in_shared] = [operation(name, ty, false)?, operation(name, ty, true)?];
    let has_result = instruction.opcode() == "atom";
    Some(Semantics::effect(move |inputs, outputs, site| {
        let place = access.resolve(inputs[0])?;
        let operation = if place.is_shared { &in_shared } else { &in_global };
        for index in 0..access.len {
            let change = |old| operation(extend(old, ty.bits, ty.kind == Kind::Signed), inputs[1 + index], inputs[2]);
            outputs[index] = place.update(index, &change);
        }
        // A thread that brings a new operand isn't just waiting.
        if has_result { launch::poll(place.address, outputs[0] ^ inputs[1].rotate_left(64), site) } else { Ok(()) }
    }))
}

fn operation(name: &str, ty: Type, in_shared: bool) -> Option<Operation> {
    Some(match ty.kind {
        _ if name == "cas" => Box::new(|old, b, c| if old == b { c } else { old }),
        Kind::Float | Kind::Encoded => {
            let flushes = ty.name == "f32" && !in_shared;
            let operation = if flushes { float::binary(&[name, "ftz"], ty) } else { float::binary(&[name], ty) }?;
            Box::new(move |old, b, _| operation(old, b))
        }
        _ => {
            let operation = integer_operation(name)?;
            Box::new(move |old, b, _| operation(old, b))
        }
    })
}

pub(crate) fn integer_operation(name: &str) -> Option<fn(i128, i128) -> i128> {
    Some(match name {
        "and" => |old, b| old & b,
        "or" => |old, b| old | b,
        "xor" => |old, b| old ^ b,
        "add" => |old, b| old + b,
        "inc" => |old, b| if old >= b { 0 } else { old + 1 },
        "dec" => |old, b| if old == 0 || old > b { b } else { old - 1 },
        "min" => i128::min,
        "max" => i128::max,
        "exch" => |_, b| b,
        _ => return None,
    })
}
