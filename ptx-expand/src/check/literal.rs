//! Fits a literal to a slot.

use ptx_isa::{Kind, Slot, Source};

use crate::RustSlot;
use crate::block::{Position, Value};
use crate::error::{Range, Result, bail};
use crate::syntax::Number;

pub(super) fn fit(number: Number, slot: &Slot, position: &Position, range: Range) -> Result<Value> {
    let ty = slot.ty;
    if slot.source == Source::Register {
        bail!(range, "{position} takes a register, not a literal; {}", in_register(number, slot));
    }
    let no_literals =
        || format!("{position} takes a register, since `.{ty}` has no literals; {}", in_register(number, slot));
    let single = |value: f32, was_finite: bool| match value.is_finite() || !was_finite {
        true => Ok(Value::Single(value.to_bits())),
        false => bail!(range, "this is too large for {position}, a 32-bit float; infinity is `0f7F800000`"),
    };
    match (number, ty.kind, ty.bits) {
        (Number::Integer(value), Kind::Float, _) => bail!(range, "{position} is a float; write `{value}.0`"),
        (Number::Integer(value), ..) => match slot.integers() {
            // A literal has 64 bits, which ptxas extends with zeros.
            Some(legal) if legal.contains(value) && ty.bits > 64 => Ok(Value::Integer((value as u64).into())),
            Some(legal) if legal.contains(value) => Ok(Value::Integer(value)),
            Some(_) if ty.kind == Kind::Predicate => bail!(range, "{position} is a predicate; write `0` or `1`"),
            Some(legal) => bail!(range, "{value} is out of range: {position} must be {legal}"),
            None => bail!(range, "{}", no_literals()),
        },
        _ if slot.integral || slot.values.is_some() => bail!(range, "{position} is not a float; write an integer"),
        (Number::Single(bits), Kind::Float | Kind::Bits, 32) => Ok(Value::Single(bits)),
        (Number::Double(bits), Kind::Float | Kind::Bits, 64) => Ok(Value::Double(bits)),
        (Number::Decimal(_, value), Kind::Float | Kind::Bits, 64) => Ok(Value::Double(value.to_bits())),
        (Number::Decimal(value, _), Kind::Float, _) => single(value, true),
        (Number::Single(bits), Kind::Float, _) => Ok(Value::Double(f64::from(f32::from_bits(bits)).to_bits())),
        (Number::Double(bits), Kind::Float, _) => single(f64::from_bits(bits) as f32, f64::from_bits(bits).is_finite()),
        (Number::Decimal(value, _), Kind::Bits, 32) => {
            bail!(
                range,
                "{position} is untyped, so a float must give its width; write `{value:?}f32` or `0f{:08X}`",
                value.to_bits()
            )
        }
        (_, Kind::Encoded, _) => bail!(range, "{}", no_literals()),
        (_, Kind::Bits, bits) => bail!(range, "{position} is {bits} bits wide, and this float is not"),
        _ => bail!(range, "{position} is `.{ty}`, not a float; write an integer"),
    }
}

/// How to get `number` into a register for `slot`.
fn in_register(number: Number, slot: &Slot) -> String {
    let (rust, bits) = (RustSlot::value(slot), slot.ty.bits);
    let float = match number {
        Number::Integer(value) => value as f64,
        Number::Decimal(_, value) => value,
        Number::Single(bits) => f32::from_bits(bits).into(),
        Number::Double(bits) => f64::from_bits(bits),
    };
    let value = match (number, slot.ty.kind, rust.unpacked()) {
        (Number::Integer(value), Kind::Predicate, _) => (value != 0).to_string(),
        (Number::Integer(value), Kind::Signed, _) => format!("{}_i{bits}", value << (128 - bits) >> (128 - bits)),
        (Number::Integer(value), Kind::Bits | Kind::Unsigned | Kind::Encoded, _) => {
            format!("{:#x}_{}", value.cast_unsigned() & u128::MAX >> (128 - bits), rust.integer())
        }
        (.., Some("f32" | "f64")) | (_, Kind::Bits, _) if float.is_finite() && matches!(bits, 32 | 64) => {
            format!("{float:?}_f{bits}")
        }
        (.., Some(half @ ("f16" | "bf16"))) if float.is_finite() => format!("{half}::from_f32_const({float:?})"),
        (.., Some(pair @ ("[f16; 2]" | "[bf16; 2]"))) if float.is_finite() => {
            pair.replace(';', &format!("::from_f32_const({float:?});"))
        }
        _ => return format!("pass {}", rust.accepted()),
    };
    format!("write `const {{ {value} }}`")
}
