//! Integer arithmetic that the macro folds: loop bounds, indices, offsets and immediates.

use proc_macro2::{Delimiter, TokenTree};
use ptx_isa::Gather;

use super::{Cursor, Name, Number, outline};
use crate::error::{Error, Range, Result};

#[derive(Clone)]
pub(crate) enum Arithmetic {
    Integer(i128),
    Name(Name),
    /// Rust that only rustc can evaluate, as text, and the names in it.
    Opaque(String, Vec<Name>),
    /// Operators of one precedence, applied from left to right.
    Chain(Box<Arithmetic>, Vec<(&'static str, Arithmetic)>),
}

/// A value as far as the macro can know it: some Rust expression, plus a number.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Linear {
    /// Empty if the value is the number alone.
    pub unknown: String,
    pub number: i128,
}

/// Binary operators, from the loosest to the tightest.
const PRECEDENCE: [&[&str]; 6] = [&["|"], &["^"], &["&"], &["<<", ">>"], &["+", "-"], &["*", "/", "%"]];
const SUM: usize = 4;

impl Arithmetic {
    pub fn parse(cursor: &mut Cursor) -> Result<Self> {
        Self::parse_level(cursor, 0)
    }

    /// Stops at `|`, which between operands makes a pair.
    pub fn parse_operand(cursor: &mut Cursor) -> Result<Self> {
        Self::parse_level(cursor, 1)
    }

    /// Stops at shifts, and so at the `>` of `t<4>`.
    pub fn parse_count(cursor: &mut Cursor) -> Result<Self> {
        Self::parse_level(cursor, SUM)
    }

    /// Parses `+ a - b …`, as it follows an address.
    pub fn parse_offset(cursor: &mut Cursor) -> Result<Self> {
        Self::parse_chain(Self::Integer(0), cursor, SUM)
    }

    /// Parses all the rest, which is opaque unless it is arithmetic.
    pub fn parse_rest(cursor: &mut Cursor) -> Self {
        let start = cursor.position;
        Self::parse(cursor).ok().filter(|_| cursor.at_end()).unwrap_or_else(|| {
            while cursor.take().is_some() {}
            Self::opaque(cursor.since(start))
        })
    }

    pub fn opaque(tokens: &[TokenTree]) -> Self {
        let (mut pending, mut text, mut names) = (tokens.to_vec(), String::new(), Vec::new());
        // The text only tells expressions apart, so it may be backwards; that spares a recursion.
        while let Some(token) = pending.pop() {
            match token {
                TokenTree::Group(group) => {
                    let before = pending.len();
                    pending.extend(group.stream());
                    text += &format!("{:?}({}) ", group.delimiter(), pending.len() - before);
                }
                TokenTree::Ident(ident) => {
                    text += &format!("{ident} ");
                    names.push(Name::new(ident));
                }
                other => text += &format!("{other} "),
            }
        }
        Self::Opaque(text, names)
    }

    /// Whether an operator other than `|` comes next.
    pub fn at_operator(cursor: &Cursor) -> bool {
        cursor.punct_at(0).is_some_and(|sign| "^&<>+-*/%".contains(sign))
    }

    fn parse_level(cursor: &mut Cursor, level: usize) -> Result<Self> {
        if level == PRECEDENCE.len() {
            return Self::parse_leaf(cursor);
        }
        let first = Self::parse_level(cursor, level + 1)?;
        Self::parse_chain(first, cursor, level)
    }

    fn parse_chain(first: Self, cursor: &mut Cursor, level: usize) -> Result<Self> {
        let mut rest = Vec::new();
        while cursor.punct_at(0).is_some()
            && let Some(operator) = PRECEDENCE[level].iter().find(|operator| cursor.eat(operator))
        {
            rest.push((*operator, Self::parse_level(cursor, level + 1)?));
        }
        Ok(if rest.is_empty() { first } else { Self::Chain(Box::new(first), rest) })
    }

    fn parse_leaf(cursor: &mut Cursor) -> Result<Self> {
        let start = cursor.position;
        outline::skip(cursor)?;
        let tokens = cursor.since(start);
        let (negative, unsigned) = match tokens {
            [TokenTree::Punct(sign), rest @ ..] if sign.as_char() == '-' => (true, rest),
            _ => (false, tokens),
        };
        let value = match unsigned {
            [TokenTree::Literal(literal)] => match Number::parse(literal)? {
                Some(Number::Integer(value)) => Some(Self::Integer(value)),
                _ => None,
            },
            [TokenTree::Ident(ident)] => Some(Self::Name(Name::new(ident.clone()))),
            [TokenTree::Group(group)] if matches!(group.delimiter(), Delimiter::Parenthesis | Delimiter::None) => {
                Some(Self::parse_rest(&mut cursor.enter(group)?))
            }
            _ => None,
        };
        Ok(match value {
            Some(value) if negative => Self::Chain(Box::new(Self::Integer(0)), vec![("-", value)]),
            Some(value) => value,
            None => Self::opaque(tokens),
        })
    }

    /// Folds what can be folded. `known` gives the values of loop variables.
    pub fn fold(&self, range: Range, known: &mut dyn FnMut(&Name) -> Option<i128>) -> Result<Linear> {
        let number = |number: i128| Linear { unknown: String::new(), number };
        let unknown = |unknown: String| Linear { unknown, number: 0 };
        Ok(match self {
            Self::Integer(value) => number(*value),
            Self::Name(name) => known(name).map_or_else(|| unknown(name.identity()), number),
            Self::Opaque(text, names) => {
                let meaning = |name: &Name| known(name).map_or_else(|| name.identity(), |value| value.to_string());
                unknown(format!("{text} with {}", names.iter().map(meaning).joined(" ")))
            }
            Self::Chain(first, rest) => {
                let mut left = first.fold(range, known)?;
                for (operator, right) in rest {
                    left = left
                        .apply(operator, right.fold(range, known)?)
                        .ok_or_else(|| Error::new(range, format!("this `{operator}` overflows, or divides by zero")))?;
                }
                left
            }
        })
    }
}

impl Linear {
    pub fn known(&self) -> Option<i128> {
        self.unknown.is_empty().then_some(self.number)
    }

    fn apply(mut self, operator: &str, right: Self) -> Option<Self> {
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
        self.number = match operator {
            "+" => a.checked_add(b)?,
            "-" => a.checked_sub(b)?,
            "*" => a.checked_mul(b)?,
            "/" => a.checked_div(b)?,
            "%" => a.checked_rem(b)?,
            "<<" => a.checked_mul(2_i128.checked_pow(b.try_into().ok()?)?)?,
            ">>" => a.checked_shr(b.try_into().ok()?)?,
            "&" => a & b,
            "^" => a ^ b,
            _ => a | b,
        };
        Some(self)
    }
}
