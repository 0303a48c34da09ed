//! Integer arithmetic that the macro folds: loop bounds, indices, offsets and immediates.

use itertools::Itertools;
use quote::ToTokens;
use syn::{Expr, ExprLit, ExprUnary, Lit, UnOp};

use super::{Name, Number};
use crate::error::{Error, Range, Result};
use crate::tokens::idents;

#[derive(Clone)]
pub(crate) enum Arithmetic {
    /// A literal, and the type that its suffix gives it.
    Integer(i128, Option<IntegerType>),
    Name(Name),
    /// Rust that only rustc can evaluate, as text, and the names in it.
    Opaque(String, Vec<Name>),
    /// An operator, its operands, and the type that a suffix among them gives it.
    Binary(&'static str, Box<[Arithmetic; 2]>, Option<IntegerType>),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct IntegerType {
    pub signed: bool,
    pub bits: u32,
}

/// A value as far as the macro can know it: some Rust expression, plus a number.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Linear {
    /// Empty if the value is the number alone.
    pub unknown: String,
    pub number: i128,
}

impl Arithmetic {
    pub fn new(expr: &Expr) -> Self {
        Self::foldable(expr).unwrap_or_else(|| Self::opaque(expr))
    }

    pub fn opaque(expr: &Expr) -> Self {
        let tokens = expr.to_token_stream();
        Self::Opaque(tokens.to_string(), idents(tokens).into_iter().map(Name::new).collect())
    }

    fn foldable(expr: &Expr) -> Option<Self> {
        let (operator, left, right) = match expr {
            Expr::Paren(inner) => return Self::foldable(&inner.expr),
            Expr::Path(path) if path.qself.is_none() => {
                return Some(Self::Name(Name::new(path.path.get_ident()?.clone())));
            }
            Expr::Lit(ExprLit { lit: Lit::Int(literal), .. }) => {
                let Ok(Some(Number::Integer(value))) = Number::parse(&literal.token()) else { return None };
                return Some(Self::Integer(value, IntegerType::named(literal.suffix())));
            }
            Expr::Unary(ExprUnary { op: UnOp::Neg(_), expr, .. }) => match Self::new(expr) {
                Self::Integer(value, ty) => return Some(Self::Integer(value.checked_neg()?, ty)),
                negated => ("-", Self::Integer(0, None), negated),
            },
            Expr::Binary(binary) => {
                let spelling = binary.op.to_token_stream().to_string();
                let operator =
                    ["+", "-", "*", "/", "%", "<<", ">>", "&", "^", "|"].into_iter().find(|it| *it == spelling)?;
                (operator, Self::new(&binary.left), Self::new(&binary.right))
            }
            _ => return None,
        };
        let ty = match (left.suffix(), right.suffix().filter(|_| !is_shift(operator))) {
            // rustc has the better words for this mistake.
            (Some(left), Some(right)) if left != right => return None,
            (left, right) => left.or(right),
        };
        Some(Self::Binary(operator, Box::new([left, right]), ty))
    }

    pub(super) fn suffix(&self) -> Option<IntegerType> {
        if let Self::Integer(_, ty) | Self::Binary(_, _, ty) = self { *ty } else { None }
    }

    /// Folds what can be folded, as Rust would with the type `ty` where no suffix gives one. With no type at all, it is
    /// exact. `known` gives the values of loop variables.
    pub fn fold(
        &self,
        ty: Option<IntegerType>,
        range: Range,
        known: &mut dyn FnMut(&Name) -> Option<i128>,
    ) -> Result<Linear> {
        let ty = self.suffix().or(ty);
        let number = |number: i128| match ty {
            Some(ty) if ty.wrap(number) != number => {
                Err(Error::new(range, format!("{number} doesn't fit its type here")))
            }
            _ => Ok(Linear { unknown: String::new(), number }),
        };
        let unknown = |unknown: String| Ok(Linear { unknown, number: 0 });
        match self {
            Self::Integer(value, _) => number(*value),
            Self::Name(name) => known(name).map_or_else(|| unknown(name.identity()), number),
            Self::Opaque(text, names) => {
                let meaning = |name: &Name| known(name).map_or_else(|| name.identity(), |value| value.to_string());
                unknown(format!("{text} with {}", names.iter().map(meaning).join(" ")))
            }
            Self::Binary(operator, operands, _) => {
                let left = operands[0].fold(ty, range, known)?;
                let right = operands[1].fold(ty.filter(|_| !is_shift(operator)), range, known)?;
                left.apply(operator, right, ty)
                    .ok_or_else(|| Error::new(range, format!("this `{operator}` overflows, or divides by zero")))
            }
        }
    }
}

fn is_shift(operator: &str) -> bool {
    matches!(operator, "<<" | ">>")
}

impl IntegerType {
    fn named(name: &str) -> Option<Self> {
        let (kind, width) = name.split_at_checked(1)?;
        Some(Self { signed: kind == "i", bits: if width == "size" { 64 } else { width.parse().ok()? } })
    }

    /// The value of the low bits. A `u128` beyond `i128::MAX` becomes 0, which no caller takes for equal to it.
    fn wrap(self, value: i128) -> i128 {
        let spare = 128 - self.bits;
        if self.signed {
            value << spare >> spare
        } else {
            i128::try_from((value << spare).cast_unsigned() >> spare).unwrap_or(0)
        }
    }
}

impl Linear {
    pub fn known(&self) -> Option<i128> {
        self.unknown.is_empty().then_some(self.number)
    }

    fn apply(mut self, operator: &str, right: Self, ty: Option<IntegerType>) -> Option<Self> {
        let (a, b) = (self.number, right.number);
        if !matches!(operator, "+" | "-") && (self.known().is_none() || right.known().is_none()) {
            let unknown = format!("({} + {a}) {operator} ({} + {b})", self.unknown, right.unknown);
            return Some(Self { unknown, number: 0 });
        }
        if right.known().is_none() {
            self.unknown = match (self.known(), operator) {
                (Some(_), "+") => right.unknown,
                _ => format!("{} {operator} ({})", self.unknown, right.unknown),
            };
        }
        let distance = u32::try_from(b).ok().filter(|distance| *distance < ty.map_or(128, |ty| ty.bits));
        self.number = match (operator, ty) {
            ("+", _) => a.checked_add(b)?,
            ("-", _) => a.checked_sub(b)?,
            ("*", _) => a.checked_mul(b)?,
            ("/", _) => a.checked_div(b)?,
            ("%", _) => a.checked_rem(b)?,
            ("<<", Some(ty)) if ty.bits < 128 => ty.wrap(a << distance?),
            ("<<", _) => a.checked_mul(2_i128.checked_pow(distance?)?)?,
            (">>", _) => a >> distance?,
            ("&", _) => a & b,
            ("^", _) => a ^ b,
            _ => a | b,
        };
        (self.known().is_none() || ty.is_none_or(|ty| ty.wrap(self.number) == self.number)).then_some(self)
    }
}
