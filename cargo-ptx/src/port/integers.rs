//! What an expression's syntax tells of its integer type, and so where C widens to `int` or counts in bytes.

use super::expression::Expression::{self, *};

fn is_narrow(ty: &str) -> bool {
    matches!(ty, "u8" | "i8" | "u16" | "i16")
}

impl Expression {
    /// The Rust type that it has in C, where its syntax alone shows that.
    pub fn known_type(&self) -> Option<&str> {
        match self {
            Cast(_, ty) => Some(ty),
            Integer(_, ty) => Some(*ty).filter(|ty| !ty.is_empty()),
            SharedAddress(_) => Some("u32"),
            Call(function, _) if matches!(&**function, Name(name) if name.starts_with("thread::")) => Some("u32"),
            Call(function, _) if matches!(&**function, Name(name) if name.starts_with("size_of::")) => Some("usize"),
            _ if self.is_truth() => Some("i32"),
            Unary(_, value) => common_type(value, None),
            Binary(..) if self.is_pointer() => None,
            Binary(left, operator, right) => common_type(left, (!is_shift(operator)).then_some(right)),
            _ => None,
        }
    }

    /// The pointer, the method and the count, if this address is a step from a pointer and not a sum of integers.
    pub fn as_step(&self) -> Option<(&Self, &'static str, &Self)> {
        let is_integer = |part: &Self| matches!(part, Integer(..)) || part.known_type().is_some();
        match self {
            Binary(left, operator, right)
                if operator == "+" && (right.is_pointer() || matches!(**left, Integer(..))) =>
            {
                (!is_integer(right)).then_some((right, "add", left))
            }
            Binary(left, operator, right) if operator == "+" || (operator == "-" && !right.is_pointer()) => {
                let is_address = left.as_step().is_some() || !is_integer(left);
                is_address.then_some((left, if operator == "+" { "add" } else { "sub" }, right))
            }
            _ => None,
        }
    }

    /// Whether it is cast to a type that C widens before it computes.
    pub fn is_narrow(&self) -> bool {
        matches!(self, Cast(_, ty) if is_narrow(ty))
    }

    /// Whether C's widening has made it an `int`, which a slot may want as another type.
    pub fn is_widened(&self) -> bool {
        !matches!(self, Cast(..)) && self.known_type() == Some("i32") && self.any(&mut Self::is_narrow)
    }

    /// Whether it has arithmetic that would give another value in Rust than in C, should its variables be narrow.
    ///
    /// Indices and steps of pointers don't count, since Rust takes only a `usize` there.
    pub fn may_need_widening(&self) -> bool {
        let is_literal = |part: &Self| !part.any(&mut |leaf| matches!(leaf, Name(_) | Float(_)));
        let may_be_narrow = || self.known_type().is_none() && !is_literal(self);
        match self {
            Unary(operator, value) => (*operator != '!' && may_be_narrow()) || value.may_need_widening(),
            Binary(..) if self.is_pointer() => false,
            Binary(left, operator, right) => {
                let is_float = matches!(**left, Float(_)) || matches!(**right, Float(_));
                let can_overflow = matches!(operator.as_str(), "+" | "-" | "*" | "<<") && !is_float;
                (can_overflow && may_be_narrow()) || left.may_need_widening() || right.may_need_widening()
            }
            Cast(value, _) => value.may_need_widening(),
            Call(_, arguments) => arguments.iter().any(Self::may_need_widening),
            Choice(parts) => parts.iter().any(Self::may_need_widening),
            _ => false,
        }
    }
}

pub fn is_shift(operator: &str) -> bool {
    matches!(operator, "<<" | ">>")
}

/// The type in which C computes with these operands, if one of them shows it.
pub fn common_type<'a>(left: &'a Expression, right: Option<&'a Expression>) -> Option<&'a str> {
    let types = [Some(left), right].into_iter().flatten().filter_map(Expression::known_type);
    let rank = |ty: &&str| ["i32", "u32", "i64", "isize", "u64", "usize"].iter().position(|known| known == ty);
    // Any other type is a float or a wider integer, and so outranks these.
    types.map(|ty| if is_narrow(ty) { "i32" } else { ty }).max_by_key(|ty| rank(ty).unwrap_or(usize::MAX))
}
