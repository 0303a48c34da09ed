//! Comparison and selection, for integers and for floats of every width.

use super::bits::{Inputs, Int, Outputs, Pure};
use super::float::Format;

/// A type whose values have an order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    /// An integer.
    Int(Int),
    /// A float, or a pair of them.
    Float {
        /// Its format.
        format: Format,
        /// Whether a subnormal counts as zero.
        ftz: bool,
    },
}

/// A comparison, as the outcomes for which it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Relation {
    pub less: bool,
    pub equal: bool,
    pub greater: bool,
    /// Either side is NaN.
    pub unordered: bool,
}

impl Relation {
    /// The relation that holds for the outcomes among the bits of `set`: 1 is less, 2 equal, 4 greater and 8 unordered.
    pub const fn of(set: u8) -> Self {
        Self { less: set & 1 != 0, equal: set & 2 != 0, greater: set & 4 != 0, unordered: set & 8 != 0 }
    }

    #[inline(always)]
    pub(super) fn holds<T: PartialOrd>(self, a: T, b: T) -> bool {
        let (less, equal, greater) = (a < b, a == b, a > b);
        self.less & less | self.equal & equal | self.greater & greater | self.unordered & !(less | equal | greater)
    }

    #[inline(always)]
    fn holds_in(self, ty: Number, a: u64, b: u64, element: u32) -> bool {
        match ty {
            Number::Int(ty) if ty.signed => self.holds(ty.extend(a) as i64, ty.extend(b) as i64),
            Number::Int(ty) => self.holds(ty.cut(a), ty.cut(b)),
            Number::Float { format, ftz } => self.holds(format.to_f64(a, element, ftz), format.to_f64(b, element, ftz)),
        }
    }
}

/// How an instruction combines a result with its predicate operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Combine {
    /// It has no such operand.
    Alone,
    And,
    Or,
    Xor,
}

impl Combine {
    #[inline(always)]
    pub(super) fn apply(self, result: bool, predicate: u64) -> bool {
        let other = predicate & 1 == 1;
        match self {
            Self::Alone => result,
            Self::And => result & other,
            Self::Or => result | other,
            Self::Xor => result ^ other,
        }
    }
}

/// What a comparison writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// `setp`: a predicate and its complement, or one for each element of a pair.
    Predicates,
    /// `set`: these bits where it holds, and zero elsewhere.
    Bits(u64),
}

/// `set` or `setp`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Compare {
    pub ty: Number,
    pub relation: Relation,
    pub combine: Combine,
    pub verdict: Verdict,
}

impl Pure for Compare {
    #[inline(always)]
    fn apply(&self, [a, b, c, ..]: Inputs) -> Outputs {
        let is_pair = matches!(self.ty, Number::Float { format, .. } if format.elements == 2);
        let first = self.relation.holds_in(self.ty, a, b, 0);
        let second = if is_pair { self.relation.holds_in(self.ty, a, b, 1) } else { !first };
        let (first, second) = (self.combine.apply(first, c) as u64, self.combine.apply(second, c) as u64);
        match self.verdict {
            Verdict::Predicates => [first, second, 0, 0],
            Verdict::Bits(truth) if is_pair => [(second << 16 | first) * (truth & 0xffff), 0, 0, 0],
            Verdict::Bits(truth) => [first * truth, 0, 0, 0],
        }
    }
}

/// `selp` or `slct`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Select {
    /// The width of the result.
    pub bits: u32,
    /// For `slct`, the type of the operand whose sign chooses.
    pub by_sign_of: Option<Number>,
}

impl Pure for Select {
    #[inline(always)]
    fn apply(&self, [a, b, c, ..]: Inputs) -> Outputs {
        const AT_LEAST: Relation = Relation::of(6);
        let takes_first = match self.by_sign_of {
            Some(ty) => AT_LEAST.holds_in(ty, c, 0, 0),
            None => c & 1 == 1,
        };
        [Int::unsigned(self.bits).cut(if takes_first { a } else { b }), 0, 0, 0]
    }
}
