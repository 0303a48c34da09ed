//! Integer arithmetic.

use super::bits::{Inputs, Int, Outputs, Pure};

/// The part of a product that an instruction keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Half {
    /// `.lo`.
    Low,
    /// `.hi`.
    High,
    /// `.wide`.
    Both,
}

impl Half {
    /// This part of the product of two `ty`s, in the low bits.
    #[inline(always)]
    pub(super) fn of_product(self, ty: Int, a: u64, b: u64) -> u64 {
        let low = ty.extend(a).wrapping_mul(ty.extend(b));
        match self {
            Self::High if ty.bits == 64 => (ty.number(a).wrapping_mul(ty.number(b)) >> 64) as u64,
            // `mul24` keeps the upper 32 of 48 bits.
            Self::High if ty.bits == 24 => low >> 16,
            Self::High => low >> ty.bits,
            Self::Low | Self::Both => low,
        }
    }
}

/// What an [`Integer`] instruction does. Each is named after its opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum IntegerOp {
    Add,
    Sub,
    Min,
    Max,
    Mul(Half),
    Mad(Half),
    /// `clmad`.
    CarrylessMad(Half),
    Sad,
    Div,
    Rem,
    Abs,
    Neg,
    /// `dp4a` and `dp2a`: the elements of `a` times the bytes of `b` from `first` on.
    Dot {
        a: Int,
        b: Int,
        first: u32,
    },
}

/// An instruction of integer arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Integer {
    /// What it does.
    pub op: IntegerOp,
    /// The type of its sources, or of their elements. That of `mul24` and `mad24` has 24 bits.
    pub ty: Int,
    /// How many elements a register holds.
    pub elements: u32,
    /// `.sat`.
    pub saturates: bool,
    /// `.relu`.
    pub relu: bool,
}

impl Integer {
    /// The instruction with no modifiers.
    pub const fn plain(op: IntegerOp, ty: Int) -> Self {
        Self { op, ty, elements: 1, saturates: false, relu: false }
    }

    #[inline(always)]
    fn element(&self, a: u64, b: u64, c: u64) -> u64 {
        let ty = self.ty;
        let result = match self.op {
            IntegerOp::Mul(Half::Both) | IntegerOp::Mad(Half::Both) => Int { bits: 2 * ty.bits, ..ty },
            _ if ty.bits == 24 => Int { bits: 32, ..ty },
            _ => ty,
        };
        let (x, y) = (ty.number(a), ty.number(b));
        let limit = |sum: i128| if self.saturates { result.saturate(sum) } else { sum } as u64;
        let floor = |number: i128| if self.relu { number.max(0) } else { number } as u64;
        result.cut(match self.op {
            IntegerOp::Add => limit(x + y),
            IntegerOp::Sub => limit(x - y),
            IntegerOp::Min => floor(x.min(y)),
            IntegerOp::Max => floor(x.max(y)),
            IntegerOp::Mul(half) => half.of_product(ty, a, b),
            IntegerOp::Mad(half) => limit(result.number(half.of_product(ty, a, b)) + result.number(c)),
            IntegerOp::CarrylessMad(half) => carryless_product(a, b)[(half == Half::High) as usize] ^ c,
            IntegerOp::Sad => (x.abs_diff(y) as u64).wrapping_add(c),
            IntegerOp::Div | IntegerOp::Rem if y == 0 => u64::MAX,
            IntegerOp::Div if ty.signed => (x as i64).wrapping_div(y as i64) as u64,
            IntegerOp::Rem if ty.signed => (x as i64).wrapping_rem(y as i64) as u64,
            IntegerOp::Div => x as u64 / y as u64,
            IntegerOp::Rem => x as u64 % y as u64,
            IntegerOp::Abs => (x as i64).unsigned_abs(),
            IntegerOp::Neg => a.wrapping_neg(),
            IntegerOp::Dot { a: left, b: right, first } => dot_product(left, right, a, b >> (8 * first), c),
        })
    }
}

/// The low word and the high.
fn carryless_product(a: u64, b: u64) -> [u64; 2] {
    let product = (0..64).fold(0, |product, bit| product ^ (u128::from(a) * u128::from(b & 1 << bit)));
    [product as u64, (product >> 64) as u64]
}

fn dot_product(left: Int, right: Int, a: u64, b: u64, mut sum: u64) -> u64 {
    for index in 0..32 / left.bits {
        sum = sum.wrapping_add((left.element(a, index) * right.element(b, index)) as u64);
    }
    sum
}

impl Pure for Integer {
    #[inline(always)]
    fn apply(&self, [a, b, c, ..]: Inputs) -> Outputs {
        let (mut result, mut index) = (0, 0);
        while index < self.elements {
            let shift = index * self.ty.bits;
            result |= self.element(a >> shift, b >> shift, c >> shift) << shift;
            index += 1;
        }
        [result, 0, 0, 0]
    }
}
