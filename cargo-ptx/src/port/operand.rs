//! Spells one C operand for the slot that it stands in.

use ptx_expand::{RustSlot, Usage};
use ptx_isa::{Kind, Role, Space};

use super::constraint::{Constraint, Register};
use super::expression::{self, Expression};
use super::remark::Remark;
use super::rust::{Binding, Rust, Writer};
use super::source;

pub struct Operand<'a> {
    pub source: &'a source::Operand,
    pub constraint: Constraint,
    /// It is read only if it is needed, since what the template doesn't name need not be Rust.
    pub expression: Option<Expression>,
    /// How often the template names it.
    pub mentions: usize,
    pub usage: Option<Usage>,
}

impl<'a> Operand<'a> {
    pub fn new(source: &'a source::Operand, mentions: usize) -> Result<Self, Remark> {
        let source::Operand { line, constraint: letters, expression: text, .. } = source;
        let constraint = Constraint::of(source)?;
        if constraint == Constraint::Other && mentions > 0 {
            return Err(Remark::new(
                *line,
                format!("CUDA C has no constraint \"{letters}\"; use h, r, l, q, f, d or n"),
            ));
        }
        let mut operand = Self { source, constraint, expression: None, mentions, usage: None };
        if mentions > 0 || operand.role() == Role::InOut || matches!(constraint, Constraint::Tied(_)) {
            let c_only =
                |part| Remark::new(*line, format!("`{part}` has no Rust counterpart; put it in a variable first"));
            operand.expression = Some(expression::parse(text).map_err(c_only)?);
        }
        Ok(operand)
    }

    pub fn register(&self) -> Option<Register> {
        if let Constraint::Register(register) = self.constraint { Some(register) } else { None }
    }

    pub fn role(&self) -> Role {
        self.register().map_or(Role::In, |register| register.role)
    }

    /// The strictest slot that it stands in.
    pub fn slot(&self) -> Option<&RustSlot> {
        self.usage.as_ref()?.slots.first().map(|(slot, _)| slot)
    }

    /// What the reader must check, since it depends on the types of the variables.
    pub fn caveat(&self) -> Option<String> {
        let (expression, register) = (self.expression.as_ref()?, self.register()?);
        let mut has_cast = |part: &Expression| matches!(part, Expression::Cast(..));
        let mut steps_in_shared = |part: &Expression| match part {
            Expression::SharedAddress(pointer) => pointer.as_step().is_some() || pointer.is_pointer(),
            _ => false,
        };
        let is_address = self.slot().is_some_and(|slot| matches!(slot.space, Some(Space::Generic | Space::Global)));
        let is_integer = !is_address && (!register.is_float || expression.any(&mut has_cast));
        let (line, text) = (self.source.line, &self.source.expression);
        let advice = if is_integer && expression.may_need_widening() {
            "C widens a `char` or a `short` to `int` before it computes; if a variable is that narrow, add `as i32`"
        } else if expression.any(&mut steps_in_shared) {
            "`add` steps by what the `SharedPtr` points to; if that is a whole array, write `at` in its place"
        } else {
            return None;
        };
        Some(format!("note: line {line}: in `{text}`, {advice}"))
    }

    /// Its spelling. With `literal_as_value`, a number is made a Rust value, which fits where no immediate does.
    pub fn spell(&self, literal_as_value: bool) -> Rust {
        let Some(expression) = &self.expression else { return Rust::new("_", Binding::Postfix) };
        let is_mutable = self.role() != Role::In || self.slot().is_some_and(RustSlot::is_written_through);
        let writer = Writer { mutability: if is_mutable { "mut" } else { "const" } };
        let literal = literal(expression);
        match (self.constraint, literal) {
            (Constraint::Immediate, Some(literal)) => Rust::new(literal, Binding::Prefix),
            (Constraint::Immediate, None) => {
                Rust::new(format!("const {{ {} }}", writer.write(expression).text), Binding::Postfix)
            }
            (Constraint::Register(register), literal) if let Some(slot) = self.slot() => match literal {
                Some(literal) if slot.ty.kind != Kind::Float || register.is_float => {
                    number(literal, register, slot, literal_as_value)
                }
                _ => fit(expression, register, slot, &writer),
            },
            _ => writer.write(expression),
        }
    }
}

/// A number without its suffix: the slot gives it a type.
pub fn literal(expression: &Expression) -> Option<String> {
    match expression {
        Expression::Integer(digits, _) | Expression::Float(digits) => Some(digits.clone()),
        Expression::Unary('-', number) => literal(number).map(|digits| format!("-{digits}")),
        _ => None,
    }
    .filter(|text| !text.starts_with("--"))
}

fn number(literal: String, register: Register, slot: &RustSlot, as_value: bool) -> Rust {
    let bits = register.bits;
    match literal.parse::<f64>() {
        Ok(value) if register.is_float && (as_value || slot.ty.kind != Kind::Float) => {
            Rust::new(format!("{value:?} as f{bits}"), Binding::Cast)
        }
        Ok(value) if register.is_float => Rust::new(format!("{value:?}"), Binding::Prefix),
        _ if as_value => {
            let (sign, wanted) = (if literal.starts_with('-') { 'i' } else { 'u' }, integer_type(register, slot));
            let suffix = Some(format!("{sign}{bits}")).filter(|own| *own != wanted).unwrap_or_default();
            Rust::new(format!("{literal}{suffix} as {wanted}"), Binding::Cast)
        }
        _ => Rust::new(literal, Binding::Prefix),
    }
}

/// The integer type that `slot` takes from `register`.
fn integer_type(register: Register, slot: &RustSlot) -> String {
    let bits = if slot.wider { register.bits } else { slot.ty.bits };
    format!("{}{bits}", if slot.ty.kind == Kind::Signed { 'i' } else { 'u' })
}

/// Drops the conversions that only C needed, and adds those that only Rust does.
fn fit(mut expression: &Expression, register: Register, slot: &RustSlot, writer: &Writer) -> Rust {
    use Expression::*;
    let is_input = register.role == Role::In;
    // `*(uint32_t *)&x`: such a slot takes the bits of `x` as it is. But a wider `x` would be overwritten whole.
    if let Deref(pointer) = expression
        && let PointerCast(pointer, _) = &**pointer
        && let AddressOf(place) = &**pointer
        && matches!(slot.ty.kind, Kind::Bits | Kind::Encoded)
        && (is_input || !slot.wider)
    {
        expression = place;
    }
    // The type that a pointer points to doesn't matter.
    while let PointerCast(pointer, _) = expression {
        expression = pointer;
    }
    let is_pointer = matches!(slot.space, Some(Space::Generic | Space::Global));
    let rust = match expression {
        // What returns a reference in C++ does so in Rust.
        Call(..) if !is_input => return writer.write(&Deref(expression.clone().into())),
        _ if !is_input => return writer.write(expression),
        _ if is_pointer => writer.pointer(expression),
        _ => writer.write(expression),
    };
    let wanted = integer_type(register, slot);
    let changes_sign =
        matches!(expression, Cast(_, ty) if *ty != wanted && ty.get(1..) == wanted.get(1..) && slot.ty.is_integer());
    let is_widened = expression.is_widened() && wanted != "i32" && slot.ty.kind != Kind::Float;
    if changes_sign || is_widened || (slot.space.is_some() && register.bits != slot.ty.bits) {
        Rust::new(format!("{} as {wanted}", rust.at(Binding::Cast)), Binding::Cast)
    } else if slot.ty.kind == Kind::Float && !register.is_float {
        Rust::new(format!("f{}::from_bits({})", slot.ty.bits, rust.text), Binding::Postfix)
    } else {
        rust
    }
}
