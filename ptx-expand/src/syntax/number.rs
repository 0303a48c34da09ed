//! Numeric literals, in PTX's spellings and Rust's.

use proc_macro2::Literal;

use crate::error::{Error, Result, bail};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Number {
    Integer(i128),
    /// `1.5`, rounded once to each width.
    Decimal(f32, f64),
    /// `0f3F800000` or `1.0f32`, as bits.
    Single(u32),
    /// `0d3FF0000000000000` or `1.0f64`, as bits.
    Double(u64),
}

const INTEGER_SUFFIXES: [&str; 13] =
    ["U", "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize"];

impl Number {
    /// The value of `literal`, or `None` if it is a string or a character.
    pub fn parse(literal: &Literal) -> Result<Option<Self>> {
        let written = literal.to_string();
        let (negative, text) = written.strip_prefix('-').map_or((false, written.as_str()), |text| (true, text));
        if !text.starts_with(|first: char| first.is_ascii_digit()) {
            return Ok(None);
        }
        let digits = text.replace('_', "");
        if let [b'0', b'0'..=b'9', ..] = digits.as_bytes()
            && !digits.contains('.')
        {
            bail!(
                literal.span(),
                "`{text}` is octal in PTX and decimal in Rust; drop the leading zero, or write `0o…`"
            );
        }
        let number = Self::read(&digits).ok_or_else(|| {
            let advice = match digits.get(..2) {
                Some("0f" | "0F") => "`0f` takes exactly 8 hexadecimal digits",
                Some("0d" | "0D") => "`0d` takes exactly 16 hexadecimal digits",
                _ => "write one such as `5`, `0xff`, `1.5` or `0f3F800000`",
            };
            Error::new(literal.span(), format!("`{text}` is not a number that fits an operand; {advice}"))
        })?;
        Ok(Some(if negative { number.negated() } else { number }))
    }

    fn read(text: &str) -> Option<Self> {
        let (prefix, rest) = text.split_at_checked(2).unwrap_or((text, ""));
        let integer = |digits: &str, radix: u32| {
            let digits = INTEGER_SUFFIXES.iter().find_map(|suffix| digits.strip_suffix(suffix)).unwrap_or(digits);
            i128::from_str_radix(digits, radix).ok().map(Self::Integer)
        };
        match (prefix, rest.len()) {
            ("0x" | "0X", _) => integer(rest, 16),
            ("0b" | "0B", _) => integer(rest, 2),
            ("0o", _) => integer(rest, 8),
            ("0f" | "0F", 8) => u32::from_str_radix(rest, 16).ok().map(Self::Single),
            ("0d" | "0D", 16) => u64::from_str_radix(rest, 16).ok().map(Self::Double),
            _ => integer(text, 10).or_else(|| Self::read_float(text)),
        }
    }

    fn read_float(text: &str) -> Option<Self> {
        let digits = text.strip_suffix("f32").or(text.strip_suffix("f64")).unwrap_or(text);
        let (single, double) = (digits.parse::<f32>().ok()?, digits.parse::<f64>().ok()?);
        match &text[digits.len()..] {
            "f32" => single.is_finite().then_some(Self::Single(single.to_bits())),
            "f64" => double.is_finite().then_some(Self::Double(double.to_bits())),
            _ => (double.is_finite() && text.contains(['.', 'e', 'E'])).then_some(Self::Decimal(single, double)),
        }
    }

    pub fn negated(self) -> Self {
        match self {
            Self::Integer(value) => Self::Integer(value.saturating_neg()),
            Self::Decimal(single, double) => Self::Decimal(-single, -double),
            Self::Single(bits) => Self::Single(bits ^ 1 << 31),
            Self::Double(bits) => Self::Double(bits ^ 1 << 63),
        }
    }
}
