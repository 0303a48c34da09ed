//! Questions about the words of a mnemonic.

use ptx_isa::{Kind, Type};

use crate::ops::float::{Encoding, Format, Modifiers, Rounding};
use crate::ops::{Combine, Int, Reduction, Relation};

/// An opcode and its modifiers, in the table's order.
#[derive(Clone, Debug)]
pub struct Mnemonic<'a> {
    /// The words, without their dots.
    pub words: Vec<&'a str>,
    /// The types among them, in order.
    pub types: Vec<Type>,
}

impl<'a> Mnemonic<'a> {
    /// Splits a mnemonic.
    pub fn new(text: &'a str) -> Self {
        let words = text.split('.').collect::<Vec<_>>();
        Self { types: words.iter().filter_map(|word| Type::named(word)).collect::<Vec<_>>(), words }
    }

    /// The first word.
    pub fn opcode(&self) -> &'a str {
        self.words[0]
    }

    /// Whether it has this modifier.
    pub fn has(&self, word: &str) -> bool {
        self.words[1..].contains(&word)
    }

    /// The meaning of the first modifier that `meanings` has.
    pub fn choose<T: Copy>(&self, meanings: &[(&str, T)]) -> Option<T> {
        for word in &self.words[1..] {
            for (known, meaning) in meanings {
                if known == word {
                    return Some(*meaning);
                }
            }
        }
        None
    }

    /// The number in the first modifier that is `prefix` and a number, as `v4` is.
    pub fn number_after(&self, prefix: &str) -> Option<usize> {
        self.words[1..].iter().find_map(|word| word.strip_prefix(prefix)?.parse().ok())
    }

    /// The first modifier that names a way to fold integers.
    pub fn reduction(&self) -> Option<Reduction> {
        use Reduction::*;
        self.choose(&[
            ("and", And),
            ("or", Or),
            ("xor", Xor),
            ("add", Add),
            ("inc", Inc),
            ("dec", Dec),
            ("min", Min),
            ("max", Max),
        ])
    }

    pub(super) fn combine(&self) -> Combine {
        self.choose(&[("and", Combine::And), ("or", Combine::Or), ("xor", Combine::Xor)]).unwrap_or(Combine::Alone)
    }

    pub(super) fn relation(&self) -> Option<Relation> {
        let ordered = [("eq", 2), ("ne", 5), ("lt", 1), ("le", 3), ("gt", 4), ("ge", 6), ("num", 7)];
        let unsigned = [("lo", 1), ("ls", 3), ("hi", 4), ("hs", 6)];
        let unordered = [("equ", 10), ("neu", 13), ("ltu", 9), ("leu", 11), ("gtu", 12), ("geu", 14), ("nan", 8)];
        self.choose(&ordered).or(self.choose(&unsigned)).or(self.choose(&unordered)).map(Relation::of)
    }

    pub(super) fn modifiers(&self) -> Modifiers {
        use Rounding::*;
        let rounding = self.choose(&[
            ("rz", TowardZero),
            ("rzi", TowardZero),
            ("rm", Down),
            ("rmi", Down),
            ("rp", Up),
            ("rpi", Up),
        ]);
        Modifiers {
            rounding: rounding.unwrap_or(Nearest),
            // ptxas takes `rcp.rn.ftz.f64`, and ignores the `.ftz`.
            ftz: self.has("ftz") && (self.has("f32") || self.has("approx") || !self.has("f64")),
            sat: self.has("sat"),
            relu: self.has("relu"),
            satfinite: self.has("satfinite"),
            keeps_payload: self.has("f64"),
        }
    }
}

/// A type's bits as an integer.
pub(super) fn int(ty: Type) -> Int {
    Int { bits: ty.bits, signed: ty.kind == Kind::Signed }
}

/// `None` for integers, and for the formats that came after sm_90.
pub(super) fn format(ty: Type) -> Option<Format> {
    let (name, elements) = ty.name.strip_suffix("x2").map_or((ty.name, 1), |name| (name, 2));
    let encoding = match name {
        "e4m3" => Encoding::E4m3,
        "e5m2" => Encoding::E5m2,
        "f16" => Encoding::F16,
        "bf16" => Encoding::Bf16,
        "tf32" => Encoding::Tf32,
        "f32" => Encoding::F32,
        "f64" => Encoding::F64,
        _ => return None,
    };
    Some(Format { encoding, elements })
}
