//! Puts a form into words.

use ptx_expand::RustSlot;
use ptx_isa::{Form, Operand, Role, Shape, Slot, Source, one_of};

use super::cycles::{self, Cycles};

type Line = [String; 5];

/// A heading, and a line for each operand.
pub fn operands(form: &Form) -> Vec<Line> {
    let heading = ["operand", "role", "PTX", "constraint", "Rust"].map(String::from);
    [heading].into_iter().chain(form.operands.iter().flat_map(lines)).collect()
}

fn lines(Operand { name, role, shape }: &Operand) -> Vec<Line> {
    let bare = |ptx: &str| vec![[*name, "", ptx, "", ""].map(String::from)];
    match shape {
        Shape::Scalar(slot) | Shape::Vector { slot, bare: true, .. } => vec![value(name, *role, slot, None)],
        Shape::Vector { slot, leading, len, .. } if leading.is_empty() => vec![value(name, *role, slot, Some(*len))],
        Shape::Vector { slot, leading, len, .. } => {
            let slots = leading.iter().chain(std::iter::repeat(slot)).take(*len);
            slots.enumerate().map(|(index, slot)| value(&format!("{name}{index}"), *role, slot, None)).collect()
        }
        Shape::Address { space, rest } => {
            let slot = RustSlot::address(*space, *role);
            let (role, ptx) = (format!("memory {}", verb(*role)), format!("{space} address"));
            let own = [format!("[{name}]"), role, ptx, constraint(&slot, Role::In), slot.accepted()];
            [own].into_iter().chain(rest.iter().flat_map(lines)).collect()
        }
        Shape::Pair(pair) => pair.iter().flat_map(lines).collect(),
        Shape::Label => bare("label"),
        Shape::Sink => bare("no result"),
    }
}

fn value(name: &str, role: Role, slot: &Slot, len: Option<usize>) -> Line {
    let (constraint, mut rust) = if slot.source == Source::Constant {
        ("\"n\"".into(), "a constant".to_owned())
    } else {
        let rust = RustSlot::value(slot);
        (constraint(&rust, role), rust.accepted())
    };
    if let Some(len) = len {
        rust = format!("an array or list of {len}, each {rust}");
    }
    let selectors = || one_of(slot.selectors.iter().map(|selector| format!("`.{selector}`")));
    let extras = [
        slot.values.as_ref().map(|values| format!("an immediate must be {values}")),
        slot.sink.then(|| "`_` discards it".into()),
        slot.special.then(|| "a special register fits too".into()),
        slot.negatable.then(|| "`-` negates it".into()),
        (!slot.selectors.is_empty()).then(|| format!("it may end in {}", selectors())),
    ];
    rust.extend(extras.into_iter().flatten().map(|extra| format!("; {extra}")));
    let ptx = len.map_or_else(|| format!(".{}", slot.ty), |len| format!("{len} × .{}", slot.ty));
    [name.into(), verb(role).into(), ptx, constraint, rust]
}

fn verb(role: Role) -> &'static str {
    match role {
        Role::In => "read",
        Role::Out => "written",
        Role::InOut => "read and written",
    }
}

fn constraint(slot: &RustSlot, role: Role) -> String {
    let modifier = match role {
        Role::In => "",
        Role::Out => "=",
        Role::InOut => "+",
    };
    slot.constraint().map_or_else(|| "none".into(), |letter| format!("\"{modifier}{letter}\""))
}

/// Headings and values for all but the operands.
pub fn summary(form: &Form) -> Vec<[String; 2]> {
    let effects = form.effects;
    let phrases = [
        (effects.reads_memory, "reads memory"),
        (effects.writes_memory, "writes memory, or orders accesses to it"),
        (effects.convergent, "other threads take part (convergent)"),
        (effects.volatile, "never merged, dropped or reordered (volatile)"),
        (effects.reads_carry, "reads the carry flag, which the same block must set"),
        (effects.writes_carry, "sets the carry flag"),
        (effects.stops, "the thread doesn't go on"),
    ];
    let phrases: Vec<&str> = phrases.into_iter().filter_map(|(holds, phrase)| holds.then_some(phrase)).collect();
    let mut lines = vec![
        ("effects", if phrases.is_empty() { "none (pure)".into() } else { phrases.join("; ") }),
        ("safety", if effects.safe { "safe" } else { "needs `unsafe`" }.into()),
        ("target", form.targets.to_string()),
        ("version", format!("PTX {} or later", form.version)),
    ];
    if let Some(Cycles { card, latency, throughput, sass }) = cycles::measured(&form.mnemonic) {
        lines.extend([
            ("latency", format!("{latency} cycles, measured on an {card}")),
            ("throughput", format!("{throughput} results a cycle on each multiprocessor")),
            ("SASS", sass.into()),
        ]);
    }
    lines.into_iter().map(|(heading, text)| [heading.into(), text]).collect()
}
