//! Writes an expression as Rust.
//!
//! The variables' types are unknown here. So each construct is written to suit as many as it can, and rustc judges
//! the rest.

use super::expression::Expression::{self, *};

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
            Unary('-', value) => (format!("-{}", at(value, Binding::Postfix)), Binding::Prefix),
            // It is kept in parentheses, since a bare `!` is PTX's.
            Unary('~', value) => (format!("!{}", at(value, Binding::Prefix)), Binding::Product),
            _ if expression.is_truth() => {
                (format!("{} as i32", self.condition(expression).at(Binding::Cast)), Binding::Cast)
            }
            Unary(..) => unreachable!("`!` gives a truth value"),
            Binary(..) if expression.is_pointer() => return self.pointer(expression),
            Binary(left, operator, right) => return self.binary(left, operator, right),
            Choice(parts) => {
                let [yes, no] = [&parts[1], &parts[2]].map(|part| self.write(part).text);
                (format!("if {} {{ {yes} }} else {{ {no} }}", self.condition(&parts[0]).text), Binding::Loose)
            }
            Cast(value, ty) => {
                let value = if value.is_truth() { self.condition(value) } else { self.write(value) };
                (format!("{} as {ty}", value.at(Binding::Cast)), Binding::Cast)
            }
            PointerCast(value, ty) => {
                (format!("{} as *{} {ty}", self.pointer(value).at(Binding::Cast), self.mutability), Binding::Cast)
            }
        };
        Rust { text, binding }
    }

    /// Writes an expression that is known to be a pointer.
    pub fn pointer(&self, expression: &Expression) -> Rust {
        match expression {
            Binary(base, operator, count) if operator == "+" || operator == "-" => {
                let (base, method) = (self.pointer(base), if operator == "+" { "add" } else { "sub" });
                let text = format!("{}.{method}({})", base.at(Binding::Postfix), self.write(count).text);
                Rust::new(text, Binding::Postfix)
            }
            _ => self.write(expression),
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
        Rust::new(
            format!("{} {operator} {}", self.write(left).at(left_side), self.write(right).at(right_side)),
            binding,
        )
    }
}

impl Expression {
    /// Whether Rust gives it the type `bool`, where C would use it as a number.
    fn is_truth(&self) -> bool {
        match self {
            Binary(_, operator, _) => matches!(operator.as_str(), "==" | "!=" | "<" | "<=" | ">" | ">=" | "&&" | "||"),
            Unary(operator, _) => *operator == '!',
            _ => false,
        }
    }
}
