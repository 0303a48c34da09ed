//! PTX's types and state spaces.

use std::fmt;

/// How a type's bits are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// `.pred`.
    Predicate,
    /// `.b32` and its like: any value of the width.
    Bits,
    /// `.u32` and its like.
    Unsigned,
    /// `.s32` and its like.
    Signed,
    /// `.f32` and `.f64`, the floats that have literals.
    Float,
    /// A narrow or packed format such as `.bf16` or `.e4m3x2`. It travels as bits, and has no literals.
    Encoded,
}

/// A type that a mnemonic or an operand can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    /// The spelling, without the dot.
    pub name: &'static str,
    /// The width.
    pub bits: u32,
    /// How the bits are read.
    pub kind: Kind,
}

const TYPES: &[(Kind, u32, &[&str])] = &[
    (Kind::Predicate, 1, &["pred"]),
    (Kind::Bits, 1, &["b1"]),
    (Kind::Bits, 8, &["b8"]),
    (Kind::Bits, 16, &["b16"]),
    (Kind::Bits, 32, &["b32"]),
    (Kind::Bits, 64, &["b64"]),
    (Kind::Bits, 128, &["b128"]),
    (Kind::Unsigned, 4, &["u4"]),
    (Kind::Unsigned, 8, &["u8"]),
    (Kind::Unsigned, 16, &["u16"]),
    (Kind::Unsigned, 32, &["u32"]),
    (Kind::Unsigned, 64, &["u64"]),
    (Kind::Signed, 4, &["s4"]),
    (Kind::Signed, 8, &["s8"]),
    (Kind::Signed, 16, &["s16"]),
    (Kind::Signed, 32, &["s32"]),
    (Kind::Signed, 64, &["s64"]),
    (Kind::Float, 32, &["f32"]),
    (Kind::Float, 64, &["f64"]),
    (Kind::Encoded, 4, &["e2m1"]),
    (Kind::Encoded, 6, &["e2m3", "e3m2"]),
    (Kind::Encoded, 8, &["e4m3", "e5m2", "ue8m0", "ue4m3", "e2m1x2"]),
    (Kind::Encoded, 16, &["f16", "bf16", "e4m3x2", "e5m2x2", "e2m3x2", "e3m2x2", "ue8m0x2", "e2m1x4"]),
    (Kind::Encoded, 16, &["ue5m3x2", "s2f6x2"]),
    (Kind::Encoded, 32, &["f16x2", "bf16x2", "tf32", "u16x2", "s16x2", "u8x4", "s8x4"]),
    (Kind::Encoded, 32, &["e4m3x4", "e5m2x4", "e2m3x4", "e3m2x4", "e2m1p4x4", "ue8m0x4"]),
    (Kind::Encoded, 64, &["f32x2"]),
];

impl Type {
    /// `.pred`.
    pub const PREDICATE: Self = Self { name: "pred", bits: 1, kind: Kind::Predicate };

    /// Every type.
    pub fn all() -> impl Iterator<Item = Self> {
        TYPES.iter().flat_map(|&(kind, bits, names)| names.iter().map(move |&name| Self { name, bits, kind }))
    }

    /// The type spelled `name`, without the dot.
    pub fn named(name: &str) -> Option<Self> {
        for &(kind, bits, names) in TYPES {
            for &known in names {
                if known == name {
                    return Some(Self { name: known, bits, kind });
                }
            }
        }
        None
    }

    /// The first type of this kind and width.
    pub fn of(kind: Kind, bits: u32) -> Option<Self> {
        TYPES.iter().find(|row| row.0 == kind && row.1 == bits).map(|row| Self { name: row.2[0], bits, kind })
    }

    /// Whether this is a signed or unsigned integer.
    pub fn is_integer(self) -> bool {
        matches!(self.kind, Kind::Unsigned | Kind::Signed)
    }

    /// Whether `.reg` can declare a register of this type.
    pub fn is_declarable(self) -> bool {
        match self.kind {
            Kind::Predicate => true,
            Kind::Encoded => matches!(self.name, "f16" | "f16x2"),
            _ => self.bits >= 8,
        }
    }

    /// The type of the registers that a matrix fragment of these elements is packed into.
    pub(crate) fn packed(self) -> Option<Self> {
        match self.bits {
            32.. => Some(self),
            bits => Self::named(&format!("{}x{}", self.name, 32 / bits)).or(Self::named("b32")),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// What an address operand points into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// No state space: the address is one that a Rust pointer could hold.
    Generic,
    /// `.global`.
    Global,
    /// `.shared`, of the block or of the cluster.
    Shared,
    /// `.local`.
    Local,
    /// `.const`.
    Const,
    /// `.param`.
    Param,
    /// Tensor memory.
    Tensor,
    /// No memory: the brackets hold a texture or surface handle.
    Handle,
    /// The fabric between GPUs: the brackets hold the number of an endpoint, and then an offset into its memory.
    Fabric,
}

impl Space {
    const NAMES: [(Self, &'static str); 9] = [
        (Self::Generic, "generic"),
        (Self::Global, "global"),
        (Self::Shared, "shared"),
        (Self::Local, "local"),
        (Self::Const, "const"),
        (Self::Param, "param"),
        (Self::Tensor, "tmem"),
        (Self::Handle, "handle"),
        (Self::Fabric, "fabric"),
    ];

    /// The space that a word such as `global` or `shared::cluster` names.
    pub fn named(word: &str) -> Option<Self> {
        let name = word.split_once("::").map_or(word, |(name, _)| name);
        Self::NAMES.iter().find(|known| known.1 == name).map(|known| known.0)
    }

    /// The width of an address.
    pub fn address_bits(self) -> u32 {
        if matches!(self, Self::Shared | Self::Tensor | Self::Fabric) { 32 } else { 64 }
    }
}

impl fmt::Display for Space {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Self::NAMES[*self as usize].1)
    }
}
