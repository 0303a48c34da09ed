//! Mutations of a form's operands.

use std::collections::BTreeSet;
use std::iter::repeat;

use ptx_isa::{Form, Kind, Operand, Role, Shape, Slot, Type};

use crate::statement::{Arg, ty};

/// What was changed, and the result.
pub type Mutation<T> = (&'static str, T);

/// The operand lists that differ from the plainest one of `form` in one respect. Some are legal.
pub fn mutations(form: &Form) -> Vec<Mutation<Vec<Arg>>> {
    of_list(&[], &form.operands)
}

/// The plainest operands of `form`, less the first element of a result that may do without it.
pub fn with_sink(form: &Form) -> Option<Vec<Arg>> {
    let mut args: Vec<Arg> = form.operands.iter().map(Arg::plain).collect();
    let (shape, arg) = match (&form.operands.first()?.shape, &mut args[0]) {
        (Shape::Pair(pair), Arg::Pair(parts)) => (&pair[0].shape, &mut parts[0]),
        other => other,
    };
    match (shape, arg) {
        (Shape::Vector { slot, .. }, Arg::Vector(parts)) if slot.sink => parts[0] = Arg::text("_"),
        (Shape::Scalar(slot), arg) if slot.sink => *arg = Arg::text("_"),
        _ => return None,
    }
    Some(args)
}

/// Changes to `operands`, each after the unchanged `head`.
fn of_list(head: &[Arg], operands: &[Operand]) -> Vec<Mutation<Vec<Arg>>> {
    let plain: Vec<Arg> = operands.iter().map(Arg::plain).collect();
    let mut found = Vec::new();
    for (index, operand) in operands.iter().enumerate() {
        let with = |middle: &[Arg]| [head, &plain[..index], middle, &plain[index + 1..]].concat();
        found.push(("operand count", with(&[])));
        found.extend(of_operand(operand).into_iter().map(|(change, arg)| (change, with(&[arg]))));
    }
    let extras = ["pred", "b16", "b32", "b64"].map(|name| Arg::register(ty(name)));
    let extras = extras.into_iter().chain([Arg::text(0)]).chain(plain.last().cloned());
    found.extend(extras.map(|extra| ("operand count", [head, &plain, &[extra]].concat())));
    found
}

fn of_operand(operand: &Operand) -> Vec<Mutation<Arg>> {
    let plain = Arg::plain(operand);
    let mut found = Vec::new();
    match &operand.shape {
        Shape::Scalar(slot) | Shape::Vector { slot, bare: true, .. } => {
            found = of_value(slot);
            if matches!(plain, Arg::Register(..)) {
                found.push(("braces", Arg::Vector(vec![plain.clone()])));
                found.push(("brackets", Arg::Address(vec![plain.clone()])));
                found.push(("braces", Arg::Vector(vec![plain.clone(); 2])));
            }
        }
        &Shape::Vector { ref slot, ref leading, len, .. } => {
            let slots = || leading.iter().chain(repeat(slot)).take(len);
            let elements: Vec<Arg> = slots().map(Arg::value).collect();
            let first = leading.len().min(len - 1);
            for (change, arg) in of_value(slot) {
                let throughout = [&elements[..first], &vec![arg; len - first]].concat();
                found.push((in_vector(change), Arg::Vector(throughout)));
            }
            for at in BTreeSet::from([0, first]) {
                // A register of another type is tried only throughout: ptxas judges a mixed vector by one element.
                let changes = of_value(leading.get(at).unwrap_or(slot)).into_iter();
                for (change, arg) in changes.filter(|(change, _)| !change.starts_with("register")) {
                    found.push((
                        in_vector(change),
                        Arg::Vector([&elements[..at], &[arg], &elements[at + 1..]].concat()),
                    ));
                }
            }
            let lengths = [len - 1, len + 1, len / 2, len * 2].into_iter().filter(|&other| other > 0);
            found.extend(lengths.map(|other| ("vector length", Arg::vector(leading, slot, other))));
            found.push(("no braces", elements[0].clone()));
        }
        Shape::Address { space, rest } => {
            let base = Arg::register(ty(&format!("b{}", space.address_bits())));
            let at = |base: Arg| Arg::Address([base].into_iter().chain(rest.iter().map(Arg::plain)).collect());
            for name in ["b16", "b32", "u32", "s32", "f32", "b64", "u64", "s64", "f64"] {
                found.push(("register as address", at(Arg::register(ty(name)))));
            }
            if let Arg::Register(_, base, _) = base {
                found.push(("offset", at(Arg::Register("", base, " + 16".into()))));
            }
            found.push(("immediate address", at(Arg::text(16))));
            found.push(("no brackets", base.clone()));
            if !rest.is_empty() {
                found.extend(of_list(&[base], rest).into_iter().map(|(change, parts)| (change, Arg::Address(parts))));
            }
        }
        Shape::Pair(pair) => {
            let [first, second] = [&pair[0], &pair[1]].map(Arg::plain);
            let scalars = |operand| of_operand(operand).into_iter().filter(|(_, arg)| !matches!(arg, Arg::Pair(_)));
            found.extend(scalars(&pair[0]).map(|(change, arg)| (change, Arg::Pair(vec![arg, second.clone()]))));
            found.extend(scalars(&pair[1]).map(|(change, arg)| (change, Arg::Pair(vec![first.clone(), arg]))));
            found.push(("pair", first));
        }
        Shape::Label | Shape::Sink => {
            found.extend(["b32", "b64"].map(|name| ("register", Arg::register(ty(name)))));
        }
    }
    if operand.role != Role::In && matches!(operand.shape, Shape::Scalar(_) | Shape::Vector { .. }) {
        found.push(("pair", Arg::Pair(vec![plain, Arg::register(Type::PREDICATE)])));
    }
    found
}

/// Elements get names of their own, since ptxas checks them far less.
fn in_vector(change: &'static str) -> &'static str {
    match change {
        "register kind" => "element kind",
        "register width" => "element width",
        "integer" => "element integer",
        "float literal" => "element float",
        "sink" => "element sink",
        "not" | "minus" | "selector" | "special register" => "element syntax",
        other => other,
    }
}

fn of_value(slot: &Slot) -> Vec<Mutation<Arg>> {
    let mut found = vec![("sink", Arg::text("_"))];
    let is_telling =
        |other: &Type| slot.wider || other.bits == slot.ty.bits || other.kind == Kind::Bits || other.bits == 1;
    for other in Type::all().filter(|other| other.is_declarable()).filter(is_telling) {
        let change = if other.bits == slot.ty.bits { "register kind" } else { "register width" };
        found.push((change, Arg::register(other)));
    }
    if let Arg::Register(_, ty, _) = Arg::register(slot.ty) {
        found.push(("not", Arg::Register("!", ty, String::new())));
        found.push(("minus", Arg::Register("-", ty, String::new())));
        let some = slot.selectors.iter().step_by(slot.selectors.len() / 16 + 1).map(String::as_str);
        let selectors = some.chain(["b0", "h1", "h10", "b3210"]);
        found.extend(selectors.map(|selector| ("selector", Arg::Register("", ty, format!(".{selector}")))));
    }
    found.push(("special register", Arg::text(if slot.ty.bits == 64 { "%clock64" } else { "%laneid" })));
    found.extend(["1.5", "0f3F800000", "0d3FF0000000000000"].map(|text| ("float literal", Arg::text(text))));

    // Small numbers look for limits that the table doesn't know of.
    let mut integers = if slot.integers().is_some() { vec![-1, 0, 1, 2, 3, 8, 32, 256] } else { vec![0] };
    for &(first, last, step) in slot.integers().iter().flat_map(|values| &values.0) {
        integers.extend([first - step, first, first + i128::from(step > 1), last, last + step]);
    }
    integers.sort_unstable();
    integers.dedup();
    let whole = Slot::new(slot.ty).integers().filter(|_| slot.ty.kind != Kind::Float);
    for integer in integers {
        let fits = whole.as_ref().is_none_or(|whole| whole.contains(integer));
        found.push((if fits { "integer" } else { "integer beyond the type" }, Arg::text(integer)));
    }
    found
}
