//! The types of a program.

use std::fmt;
use std::rc::Rc;

use fastrand::Rng;

#[derive(Clone, PartialEq)]
pub enum Type {
    Bool,
    Integer(Integer),
    /// With its width in bits.
    Float(u32),
    Array(Rc<Type>, usize),
    Option(Rc<Type>),
    Struct(Rc<Declared>),
    /// Each variant has one field, but for a last one that has none.
    Enum(Rc<Declared>),
}

#[derive(Clone, Copy, PartialEq)]
pub struct Integer {
    pub is_signed: bool,
    pub bits: u32,
}

#[derive(PartialEq)]
pub struct Declared {
    pub name: String,
    pub fields: Vec<Type>,
}

impl Integer {
    pub const U32: Self = Self { is_signed: false, bits: 32 };

    pub fn random(random: &mut Rng) -> Self {
        Self { is_signed: random.bool(), bits: pick(random, &[8, 8, 16, 16, 32, 32, 32, 64, 64, 128]) }
    }

    /// A literal, most often one at an edge.
    pub fn literal(self, random: &mut Rng) -> String {
        let power = 1_u128
            << if random.bool() { random.u32(..self.bits) } else { (8 << random.u32(..=(self.bits / 8).ilog2())) - 1 };
        let bits = match random.u32(..7) {
            0 => random.u128(..4),
            1 => random.u128(..200),
            2 => power,
            3 => power - 1,
            4 => power.wrapping_neg(),
            5 => !random.u128(..3),
            _ => random.u128(..),
        } << (128 - self.bits);
        match self.is_signed {
            true => format!("({}_{self})", bits.cast_signed() >> (128 - self.bits)),
            false => format!("{}_{self}", bits >> (128 - self.bits)),
        }
    }

    /// A distance to shift by, most often one at an edge.
    pub fn distance(self, random: &mut Rng) -> u32 {
        let any = random.u32(..self.bits);
        pick(random, &[1, self.bits - 1, self.bits / 2, self.bits / 2 - 1, any, any])
    }
}

impl Type {
    pub fn scalar(random: &mut Rng) -> Self {
        match random.u32(..12) {
            0 => Self::Bool,
            1 | 2 => Self::Float(pick(random, &[32, 64])),
            _ => Self::Integer(Integer::random(random)),
        }
    }

    /// The declaration of a struct or an enum, with its `Digest`.
    pub fn declaration(&self, random: &mut Rng) -> String {
        let each = |declared: &Declared, part: &dyn Fn(usize, &Type) -> String| -> String {
            declared.fields.iter().enumerate().map(|(index, field)| part(index, field)).collect()
        };
        let (layout, item, digest) = match self {
            Self::Struct(declared) => {
                // A packed struct can't hold one that is aligned.
                let is_flat = declared.fields.iter().all(|field| !field.holds_declared());
                let packed = if is_flat { "C, packed" } else { "C" };
                (
                    pick(random, &["Rust", "Rust", "C", packed, "align(16)", "C, align(32)"]),
                    format!("struct {self}({});", each(declared, &|_, field| format!("{field}, "))),
                    format!("[{}].digest()", each(declared, &|index, _| format!("{{ self.{index} }}.digest(), "))),
                )
            }
            Self::Enum(declared) => (
                pick(random, &["Rust", "Rust", "u8", "C"]),
                format!("enum {self} {{ {}Empty }}", each(declared, &|index, field| format!("V{index}({field}), "))),
                format!(
                    "match self {{ {}Self::Empty => 9 }}",
                    each(declared, &|index, _| format!("Self::V{index}(it) => mix({index}, it.digest()), "))
                ),
            ),
            _ => return String::new(),
        };
        format!(
            "#[derive(Clone, Copy, PartialEq)] #[repr({layout})] {item}\nimpl Digest for {self} {{ fn digest(self) -> u64 {{ {digest} }} }}\n"
        )
    }

    fn holds_declared(&self) -> bool {
        match self {
            Self::Array(inner, _) | Self::Option(inner) => inner.holds_declared(),
            other => matches!(other, Self::Struct(_) | Self::Enum(_)),
        }
    }
}

impl fmt::Display for Integer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.is_signed { 'i' } else { 'u' }, self.bits)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => f.write_str("bool"),
            Self::Integer(integer) => integer.fmt(f),
            Self::Float(bits) => write!(f, "f{bits}"),
            Self::Array(element, length) => write!(f, "[{element}; {length}]"),
            Self::Option(inner) => write!(f, "Option<{inner}>"),
            Self::Struct(declared) | Self::Enum(declared) => f.write_str(&declared.name),
        }
    }
}

pub(super) fn pick<T: Clone>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())].clone()
}
