//! The `ptx!` line to paste.

use ptx_isa::{Form, Operand, Shape, Slot, Source};

/// Where a mnemonic has several forms, vectors up to this length are listed, since braces may be what picks the form.
const LONGEST_LISTED: usize = 8;

/// An invocation of `form`, whose variables have the names of its operands.
pub fn invocation(form: &Form, has_siblings: bool) -> String {
    let invocation = format!("ptx! {{ {} }}", body(form, has_siblings));
    if form.effects.safe { invocation } else { format!("unsafe {{ {invocation} }}") }
}

fn body(form: &Form, has_siblings: bool) -> String {
    let Form { mnemonic, operands, effects, .. } = form;
    let spelled: Vec<String> = operands.iter().map(|operand| spell(operand, has_siblings)).collect();
    let mut body = match operands.first().map(|operand| &operand.shape) {
        None => format!("{mnemonic};"),
        Some(Shape::Scalar(slot)) if mnemonic.starts_with('%') => {
            format!("mov.{} {}, {mnemonic};", slot.ty, spelled[0])
        }
        Some(Shape::Vector { slot, len, .. }) if mnemonic.starts_with('%') => {
            format!("mov.v{len}.{} {}, {mnemonic};", slot.ty, spelled[0])
        }
        Some(_) => format!("{mnemonic} {};", spelled.join(", ")),
    };
    if effects.reads_carry {
        body.insert_str(0, "add.cc.u32 low, x, y; ");
    }
    let labels = operands.iter().filter(|operand| operand.shape == Shape::Label);
    body.extend(labels.map(|label| format!(" {}:", label.name)));
    body
}

fn spell(Operand { name, shape, .. }: &Operand, has_siblings: bool) -> String {
    let spell_all = |operands: &[Operand]| operands.iter().map(|operand| spell(operand, has_siblings)).collect();
    match shape {
        Shape::Scalar(slot) | Shape::Vector { slot, bare: true, .. } => value(name.to_string(), slot),
        Shape::Vector { slot, leading, len, .. } => {
            let elements: Vec<String> = if !leading.is_empty() || slot.source == Source::Constant {
                let slots = leading.iter().chain(std::iter::repeat(slot)).take(*len);
                slots.enumerate().map(|(index, slot)| value(format!("{name}{index}"), slot)).collect()
            } else if has_siblings && *len <= LONGEST_LISTED {
                (0..*len).map(|index| format!("{name}[{index}]")).collect()
            } else {
                return name.to_string();
            };
            format!("{{{}}}", elements.join(", "))
        }
        Shape::Address { rest, .. } => format!("[{}]", [vec![name.to_string()], spell_all(rest)].concat().join(", ")),
        Shape::Pair(pair) => spell_all(&pair[..]).join("|"),
        Shape::Label | Shape::Sink => name.to_string(),
    }
}

/// The variable, or where only an immediate will do, a legal one.
fn value(variable: String, slot: &Slot) -> String {
    match &slot.values {
        _ if slot.source != Source::Constant => variable,
        Some(values) => values.0[0].0.to_string(),
        None => "0".into(),
    }
}

#[test]
fn an_example_of_every_row_passes_the_checker_on_its_lowest_target() {
    let rows = ptx_isa::families().iter().flat_map(|family| &family.entries).flat_map(|entry| entry.rows());
    let mut failures = Vec::new();
    for words in rows.flat_map(|row| row.mnemonics().take(3)) {
        let forms = ptx_isa::lookup(&words).unwrap();
        for form in &forms {
            let body = body(form, forms.len() > 1);
            if let Err(errors) = ptx_expand::check(body.parse().unwrap(), form.targets.iter().next()) {
                failures.push(format!("{body}  {}", errors[0].message));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
