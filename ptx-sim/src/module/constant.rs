//! Literals and constant expressions.

use ptx_isa::{Kind as TypeKind, Type};

use super::tokens::{Kind, MOST_NESTING, Result, Tokens};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Constant {
    /// Its 64 bits, and whether it is unsigned.
    Integer(u64, bool),
    /// `0f…`, which keeps its exact bits.
    Single(u32),
    Double(f64),
}

/// The binary operators, from the loosest to the tightest.
const OPERATORS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

impl Constant {
    /// Whether the next token can start one.
    pub fn is_next(tokens: &Tokens) -> bool {
        tokens.kind == Kind::Number || matches!(tokens.text, "WARP_SZ" | "(" | "~" | "+")
    }

    pub fn read(tokens: &mut Tokens) -> Result<Self> {
        Self::conditional(tokens, 0)
    }

    /// Reads the rest of an expression whose first sign has been passed.
    pub fn read_after(sign: &str, tokens: &mut Tokens) -> Result<Self> {
        let first = Self::unary(tokens, 0)?.prefixed(sign, tokens)?;
        Self::binary(first, tokens, 0, 0)
    }

    /// Reads one that must be an integer.
    pub fn integer(tokens: &mut Tokens) -> Result<u64> {
        match Self::read(tokens)? {
            Self::Integer(value, _) => Ok(value),
            _ => tokens.error("expected an integer, but found a float"),
        }
    }

    /// Reads a literal from 0 to `most`, and no operator after it.
    pub fn count(tokens: &mut Tokens, most: u64) -> Result<u64> {
        match Self::literal(tokens.text) {
            Some(Self::Integer(value, _)) if value <= most => Ok(tokens.advance()).map(|_| value),
            _ => tokens.expected(&format!("a number up to {most}")),
        }
    }

    /// Its bits as a value of `ty`, if it can be one.
    pub fn bits(self, ty: Type) -> Option<u64> {
        Some(match (self, ty.kind, ty.bits) {
            (Self::Integer(value, _), TypeKind::Predicate, _) => (value != 0).into(),
            (Self::Integer(value, _), TypeKind::Float, _) => return Self::Double(value as i64 as f64).bits(ty),
            (Self::Integer(value, _), _, bits) => value & u64::MAX >> 64_u32.saturating_sub(bits),
            (_, TypeKind::Signed | TypeKind::Unsigned, _) => return None,
            (Self::Single(bits), _, 32) => bits.into(),
            (Self::Single(bits), _, 64) => f64::from(f32::from_bits(bits)).to_bits(),
            (Self::Double(value), _, 32) => (value as f32).to_bits().into(),
            (Self::Double(value), _, 64) => value.to_bits(),
            _ => return None,
        })
    }

    fn literal(text: &str) -> Option<Self> {
        let (digits, is_unsigned) = text.strip_suffix('U').map_or((text, false), |digits| (digits, true));
        let integer = |digits, radix| {
            u64::from_str_radix(digits, radix).ok().map(|value| Self::Integer(value, is_unsigned || value >> 63 == 1))
        };
        match digits.split_at_checked(2) {
            _ if text == "WARP_SZ" => Some(Self::Integer(32, false)),
            _ if !text.starts_with(|first: char| first.is_ascii_digit() || first == '.') => None,
            Some(("0f" | "0F", bits)) if bits.len() == 8 => u32::from_str_radix(bits, 16).ok().map(Self::Single),
            Some(("0d" | "0D", bits)) if bits.len() == 16 => {
                u64::from_str_radix(bits, 16).ok().map(f64::from_bits).map(Self::Double)
            }
            Some(("0x" | "0X", digits)) => integer(digits, 16),
            Some(("0b" | "0B", digits)) => integer(digits, 2),
            _ if text.contains(['.', 'e', 'E']) => text.parse().ok().map(Self::Double),
            _ => integer(digits, if digits.starts_with('0') { 8 } else { 10 }),
        }
    }

    fn conditional(tokens: &mut Tokens, depth: usize) -> Result<Self> {
        let condition = Self::binary(Self::unary(tokens, depth)?, tokens, 0, depth)?;
        if !tokens.eat("?") {
            return Ok(condition);
        }
        let chosen = Self::conditional(tokens, depth + 1)?;
        tokens.expect(":")?;
        let otherwise = Self::conditional(tokens, depth + 1)?;
        Ok(if matches!(condition, Self::Integer(0, _)) { otherwise } else { chosen })
    }

    /// Reads the operators from `loosest` on that follow `left`.
    fn binary(mut left: Self, tokens: &mut Tokens, loosest: usize, depth: usize) -> Result<Self> {
        while let Some(level) = (loosest..OPERATORS.len()).find(|&level| OPERATORS[level].contains(&tokens.text)) {
            let operator = tokens.advance();
            let right = Self::binary(Self::unary(tokens, depth)?, tokens, level + 1, depth + 1)?;
            left = left
                .combined(operator, right)
                .map_or_else(|| tokens.error(format!("`{operator}` can't take these constants")), Ok)?;
        }
        Ok(left)
    }

    fn unary(tokens: &mut Tokens, depth: usize) -> Result<Self> {
        if depth > MOST_NESTING {
            return tokens.error(format!("an expression may be nested at most {MOST_NESTING} deep"));
        }
        if let Some(literal) = Self::literal(tokens.text) {
            tokens.advance();
            return Ok(literal);
        }
        match tokens.text {
            "-" | "+" | "~" | "!" => {
                let sign = tokens.advance();
                Self::unary(tokens, depth + 1)?.prefixed(sign, tokens)
            }
            "(" => {
                tokens.advance();
                if let cast @ (".s64" | ".u64") = tokens.text {
                    tokens.advance();
                    tokens.expect(")")?;
                    return Self::unary(tokens, depth + 1)?.prefixed(cast, tokens);
                }
                let inner = Self::conditional(tokens, depth + 1)?;
                tokens.expect(")").map(|()| inner)
            }
            _ => tokens.expected("a constant"),
        }
    }

    fn prefixed(self, sign: &str, tokens: &Tokens) -> Result<Self> {
        Ok(match (sign, self) {
            ("+", _) => self,
            ("-", Self::Single(bits)) => Self::Single(bits ^ 1 << 31),
            ("-", Self::Double(value)) => Self::Double(-value),
            ("-", Self::Integer(value, unsigned)) => Self::Integer(value.wrapping_neg(), unsigned),
            ("~", Self::Integer(value, _)) => Self::Integer(!value, true),
            ("!", Self::Integer(value, _)) => Self::Integer((value == 0).into(), false),
            (cast, Self::Integer(value, _)) => Self::Integer(value, cast == ".u64"),
            _ => return tokens.error(format!("`{sign}` can't take a float")),
        })
    }

    fn combined(self, operator: &str, right: Self) -> Option<Self> {
        let truth = |holds: bool| Some(Self::Integer(holds.into(), false));
        let (a, b, unsigned) = match (self, right) {
            (Self::Integer(a, left), Self::Integer(b, right)) => {
                (a, b, left || right && !matches!(operator, "<<" | ">>"))
            }
            (Self::Double(a), Self::Double(b)) => {
                let results = [("+", a + b), ("-", a - b), ("*", a * b), ("/", a / b)];
                return results.iter().find(|result| result.0 == operator).map(|result| Self::Double(result.1));
            }
            _ => return None,
        };
        let [x, y] = [a, b].map(|value| if unsigned { i128::from(value) } else { i128::from(value as i64) });
        let value = match operator {
            "||" => return truth(a != 0 || b != 0),
            "&&" => return truth(a != 0 && b != 0),
            "==" => return truth(x == y),
            "!=" => return truth(x != y),
            "<" => return truth(x < y),
            ">" => return truth(x > y),
            "<=" => return truth(x <= y),
            ">=" => return truth(x >= y),
            "|" => x | y,
            "^" => x ^ y,
            "&" => x & y,
            "<<" => x << (b % 64),
            ">>" => x >> (b % 64),
            "+" => x + y,
            "-" => x - y,
            "*" => x.wrapping_mul(y),
            "/" => x.checked_div(y)?,
            _ => a.checked_rem(b)?.into(),
        };
        Some(Self::Integer(value as u64, unsigned))
    }
}
