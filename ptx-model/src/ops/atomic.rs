//! What atomics and reductions do to a value.

use super::bits::{Int, Pure};
use super::float::Arithmetic;

/// A way to fold one integer into another. Each is named after its modifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Reduction {
    And,
    Or,
    Xor,
    Add,
    Inc,
    Dec,
    Min,
    Max,
}

impl Reduction {
    /// Folds the number `b` into `old`. The result may not fit their type.
    #[inline]
    pub fn apply(self, old: i128, b: i128) -> i128 {
        match self {
            Self::And => old & b,
            Self::Or => old | b,
            Self::Xor => old ^ b,
            Self::Add => old + b,
            Self::Inc if old >= b => 0,
            Self::Inc => old + 1,
            Self::Dec if old == 0 || old > b => b,
            Self::Dec => old - 1,
            Self::Min => old.min(b),
            Self::Max => old.max(b),
        }
    }
}

/// What becomes of one element in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    /// `.exch`.
    Exchange,
    /// `.cas`.
    CompareAndSwap,
    /// A reduction of integers.
    Integer(Reduction, Int),
    /// A reduction of floats. Only in global memory does it flush subnormals.
    Float(Arithmetic),
}

impl Update {
    /// The element's new bits. `old`, `b` and `c` must have no bits beyond the element's.
    #[inline]
    pub fn apply(&self, old: u128, b: u128, c: u128, in_shared: bool) -> u128 {
        match *self {
            Self::Exchange => b,
            Self::CompareAndSwap if old == b => c,
            Self::CompareAndSwap => old,
            Self::Integer(how, ty) => ty.cut(how.apply(ty.number(old as u64), ty.number(b as u64)) as u64).into(),
            Self::Float(mut arithmetic) => {
                arithmetic.modifiers.ftz &= !in_shared;
                arithmetic.apply([old as u64, b as u64, 0, 0, 0])[0].into()
            }
        }
    }
}
