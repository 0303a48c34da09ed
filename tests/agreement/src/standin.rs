//! Matches operands against the table's slots.

use ptx_isa::{Kind, Operand, Shape, Slot, Source, Space};

use crate::cases::Case;
use crate::statement::Arg;

pub fn lower(case: &Case) -> Result<String, String> {
    let statement = &case.statement;
    let words: Vec<&str> = statement.mnemonic.split('.').collect();
    let fits = || ptx_isa::lookup(&words).unwrap_or_default().iter().any(|form| all(&form.operands, &statement.args));
    if case.is_known && (case.opcode.starts_with('%') || fits()) {
        Ok(statement.with_registers())
    } else {
        Err(String::new())
    }
}

fn all(operands: &[Operand], args: &[Arg]) -> bool {
    operands.len() == args.len() && operands.iter().zip(args).all(|(operand, arg)| one(operand, arg))
}

fn one(operand: &Operand, arg: &Arg) -> bool {
    match (&operand.shape, arg) {
        (Shape::Vector { slot, len, leading, .. }, Arg::Vector(parts)) => {
            parts.len() == *len
                && parts.iter().enumerate().all(|(i, part)| value(leading.get(i).unwrap_or(slot), part))
                && parts.iter().any(|part| *part != Arg::text("_"))
        }
        (Shape::Scalar(slot) | Shape::Vector { slot, bare: true, .. }, _) => value(slot, arg),
        (Shape::Address { space, rest }, Arg::Address(parts)) => {
            let width = |bits| bits == space.address_bits() || (bits == 64 && *space == Space::Shared);
            matches!(parts[0], Arg::Register(_, ty, _) if width(ty.bits) && ty.kind != Kind::Float)
                && all(rest, &parts[1..])
        }
        (Shape::Pair(pair), Arg::Pair(parts)) => all(&**pair, parts),
        (Shape::Label | Shape::Sink, _) => *arg == Arg::plain(operand),
        _ => false,
    }
}

fn value(slot: &Slot, arg: &Arg) -> bool {
    match arg {
        Arg::Register(before, ty, after) => {
            let sign = match *before {
                "!" => slot.ty.kind == Kind::Predicate && slot.source != Source::Register,
                "-" => slot.negatable,
                _ => true,
            };
            let selector = after.is_empty() || slot.selectors.iter().any(|known| *known == after[1..]);
            sign && selector && slot.source != Source::Constant && slot.takes_register(*ty)
        }
        Arg::Text(text) if text == "_" => slot.sink,
        Arg::Text(text) if text.starts_with('%') => {
            slot.special && slot.takes_register(crate::statement::ty(if text == "%laneid" { "u32" } else { "u64" }))
        }
        Arg::Text(_) if slot.source == Source::Register => false,
        Arg::Text(text) => match text.parse() {
            Ok(integer) => slot.integers().is_some_and(|values| values.contains(integer)),
            Err(_) if slot.ty.kind == Kind::Bits => slot.ty.bits == if text.starts_with("0f") { 32 } else { 64 },
            Err(_) => slot.ty.kind == Kind::Float,
        },
        _ => false,
    }
}
