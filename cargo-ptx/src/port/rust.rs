//! Writes an expression as Rust.
//!
//! The variables' types are unknown here. So each construct is written to suit as many as it can, and rustc judges
//! the rest.

use super::expression::Expression::{self, *};
use super::integers::{common_type, is_shift};

/// How tightly an expression holds together, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Binding {
    Loose,
    Sum,
    Product,
    Cast,
    Prefix,
    Postfix,
}

#[derive(Clone)]
pub struct Rust {
    pub text: String,
    pub binding: Binding,
}

impl Rust {
    pub fn new(text: impl Into<String>, binding: Binding) -> Self {
        Self { text: text.into(), binding }
    }

    /// The text, in parentheses unless it holds together as tightly as `binding`.
    pub fn at(&self, binding: Binding) -> String {
        if self.binding >= binding { self.text.clone() } else { format!("({})", self.text) }
    }
}

pub struct Writer {
    /// `const` or `mut`, for the pointers that it makes.
    pub mutability: &'static str,
}

impl Writer {
    pub fn write(&self, expression: &Expression) -> Rust {
        let at = |part: &Expression, binding: Binding| self.write(part).at(binding);
        let (text, binding) = match expression {
            Name(text) | Float(text) => (text.clone(), Binding::Postfix),
            Integer(digits, ty) => (format!("{digits}{ty}"), Binding::Postfix),
            Field(base, field) => (format!("{}.{field}", at(base, Binding::Postfix)), Binding::Postfix),
            Index(array, index) => {
                let index = if let Integer(digits, _) = &**index { digits.clone() } else { self.write(index).text };
                (format!("{}[{index}]", at(array, Binding::Postfix)), Binding::Postfix)
            }
            Call(function, arguments) => {
                let arguments: Vec<String> = arguments.iter().map(|argument| self.write(argument).text).collect();
                (format!("{}({})", at(function, Binding::Postfix), arguments.join(", ")), Binding::Postfix)
            }
            Deref(pointer) => (format!("*{}", self.pointer(pointer).at(Binding::Prefix)), Binding::Prefix),
            AddressOf(place) => (format!("&raw {} {}", self.mutability, at(place, Binding::Prefix)), Binding::Prefix),
            Unary('-', value) => (format!("-{}", self.widened(value, None).at(Binding::Postfix)), Binding::Prefix),
            // It is kept in parentheses, since a bare `!` is PTX's.
            Unary('~', value) => (format!("!{}", self.widened(value, None).at(Binding::Prefix)), Binding::Product),
            _ if expression.is_truth() => {
                (format!("{} as i32", self.condition(expression).at(Binding::Cast)), Binding::Cast)
            }
            Unary(..) => unreachable!("`!` gives a truth value"),
            Binary(..) if expression.is_pointer() => return self.pointer(expression),
            Binary(left, operator, right) if operator == "-" && right.is_pointer() => {
                let [left, right] = [left, right].map(|side| self.pointer(side));
                (format!("{}.offset_from({})", left.at(Binding::Postfix), right.text), Binding::Postfix)
            }
            Binary(left, operator, right) => return self.binary(left, operator, right),
            Choice(parts) => return self.choice(parts, Self::write),
            Cast(value, ty) => {
                let value = if value.is_truth() { self.condition(value) } else { self.write(value) };
                (format!("{} as {ty}", value.at(Binding::Cast)), Binding::Cast)
            }
            PointerCast(value, ty) => {
                (format!("{} as *{} {ty}", self.pointer(value).at(Binding::Cast), self.mutability), Binding::Cast)
            }
            SharedAddress(pointer) => (format!("SharedPtr::addr({})", self.shared(pointer).text), Binding::Postfix),
        };
        Rust { text, binding }
    }

    /// Writes an expression that is known to be an address. As in C, a pointer steps by elements, an integer by bytes.
    pub fn pointer(&self, expression: &Expression) -> Rust {
        match expression {
            _ if let Some((base, method, count)) = expression.as_step() => {
                self.step(&self.pointer(base), method, count)
            }
            Cast(value, ty) if value.as_step().is_some() => {
                Rust::new(format!("{} as {ty}", self.pointer(value).text), Binding::Cast)
            }
            Choice(parts) => self.choice(parts, Self::pointer),
            _ => self.write(expression),
        }
    }

    /// Writes a pointer into shared memory as a `SharedPtr`, which has no `as` and no indexing.
    fn shared(&self, expression: &Expression) -> Rust {
        match expression {
            _ if let Some((base, method, count)) = expression.as_step() => self.step(&self.shared(base), method, count),
            AddressOf(place) if let Index(array, index) = &**place => self.step(&self.shared(array), "add", index),
            AddressOf(place) if let Deref(pointer) = &**place => self.shared(pointer),
            PointerCast(pointer, ty) => {
                Rust::new(format!("{}.cast::<{ty}>()", self.shared(pointer).at(Binding::Postfix)), Binding::Postfix)
            }
            Choice(parts) => self.choice(parts, Self::shared),
            _ => self.write(expression),
        }
    }

    fn step(&self, base: &Rust, method: &str, count: &Expression) -> Rust {
        Rust::new(format!("{}.{method}({})", base.at(Binding::Postfix), self.write(count).text), Binding::Postfix)
    }

    fn choice(&self, [condition, yes, no]: &[Expression; 3], write: fn(&Self, &Expression) -> Rust) -> Rust {
        let (condition, yes, no) = (self.condition(condition).text, write(self, yes).text, write(self, no).text);
        Rust::new(format!("if {condition} {{ {yes} }} else {{ {no} }}"), Binding::Loose)
    }

    /// Writes an operand of arithmetic. If it is narrow, it gets the type that C gives it beside the `other`.
    fn widened(&self, value: &Expression, other: Option<&Expression>) -> Rust {
        match common_type(value, other).filter(|_| value.is_narrow()) {
            Some(ty) => Rust::new(format!("{} as {ty}", self.write(value).text), Binding::Cast),
            None => self.write(value),
        }
    }

    /// Writes a `bool`.
    fn condition(&self, expression: &Expression) -> Rust {
        let compared = |value: &Expression, operator: &str| {
            Rust::new(format!("{} as u64 {operator} 0", self.write(value).at(Binding::Cast)), Binding::Loose)
        };
        match expression {
            Unary('!', value) => match &**value {
                Unary('!', value) if !value.is_truth() => compared(value, "!="),
                _ if value.is_truth() => {
                    Rust::new(format!("!{}", self.condition(value).at(Binding::Prefix)), Binding::Product)
                }
                _ => compared(value, "=="),
            },
            Binary(left, operator, right) if operator == "&&" || operator == "||" => {
                let [left, right] = [left, right].map(|side| self.condition(side).at(Binding::Cast));
                Rust::new(format!("{left} {operator} {right}"), Binding::Loose)
            }
            Binary(left, operator, right) if expression.is_truth() => self.binary(left, operator, right),
            Binary(..) => Rust::new(format!("{} != 0", self.write(expression).at(Binding::Sum)), Binding::Loose),
            _ => self.write(expression),
        }
    }

    /// Only arithmetic goes without parentheses, since the other operators rank differently in the two languages.
    fn binary(&self, left: &Expression, operator: &str, right: &Expression) -> Rust {
        let (binding, left_side, right_side) = match operator {
            "*" | "/" | "%" => (Binding::Product, Binding::Product, Binding::Cast),
            "+" | "-" => (Binding::Sum, Binding::Sum, Binding::Product),
            // `x as u32 < y` would start a list of type arguments.
            _ => (Binding::Loose, Binding::Prefix, Binding::Cast),
        };
        let beside = |other| (!is_shift(operator)).then_some(other);
        let (left, right) = (self.widened(left, beside(right)), self.widened(right, beside(left)));
        Rust::new(format!("{} {operator} {}", left.at(left_side), right.at(right_side)), binding)
    }
}
