//! An instruction's operands, as they are written, once their names are resolved.

/// One operand.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Argument<'a> {
    Scalar(Value<'a>),
    /// `{a, b}`.
    Vector(Vec<Value<'a>>),
    /// `d|p`.
    Pair(Value<'a>, Value<'a>),
    /// `[base + offset, {coordinates}]`.
    Address {
        base: Value<'a>,
        offset: Value<'a>,
        coordinates: Vec<Value<'a>>,
    },
}

/// One value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    /// A register, by its number.
    Register {
        /// The number.
        index: usize,
        /// Whether it is written as `!a`.
        inverted: bool,
        /// Whether it is written as `-a`.
        negated: bool,
        /// The `b0` of `a.b0`.
        selector: Option<Selector>,
    },
    /// An integer, the bits of a float, or the place of a label.
    Immediate(i128),
    /// A special register, such as `%tid.x`.
    Special(&'a str),
    /// `_`.
    Sink,
}

impl Value<'_> {
    /// A register with no sign and no selector.
    pub fn register(index: usize) -> Self {
        Self::Register { index, inverted: false, negated: false, selector: None }
    }
}

/// Parts of a register that a video instruction picks, such as `b3210` or `h1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Selector {
    /// The width of a part.
    pub(super) bits: u32,
    /// The digits, last first.
    pub(super) digits: [Option<u8>; 4],
}

impl Selector {
    /// Reads one, without its dot.
    pub fn parse(text: &str) -> Option<Self> {
        let (bits, numbers) = match text.split_at_checked(1)? {
            ("b", numbers) => (8, numbers),
            ("h", numbers) => (16, numbers),
            _ => return None,
        };
        let mut digits = [None; 4];
        for (index, digit) in numbers.chars().rev().enumerate() {
            *digits.get_mut(index)? = Some(digit.to_digit(64 / bits)? as u8);
        }
        digits[0].map(|_| Self { bits, digits })
    }
}
