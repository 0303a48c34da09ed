//! Video instructions: arithmetic on parts of 32-bit registers.
//!
//! ptxas builds the scalar ones from other instructions, and their results depart from the manual as noted here.

use super::atomic::Reduction;
use super::bits::{Inputs, Int, Outputs, Pure};
use super::compare::Relation;
use super::logic::amount;

/// What a [`Video`] instruction does with two parts. Each is named after its opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum VideoOp {
    Add,
    Sub,
    Avrg,
    Absdiff,
    Min,
    Max,
    Shl { clamp: bool },
    Shr { clamp: bool },
    Set(Relation),
}

impl VideoOp {
    fn apply(self, a: i128, b: i128) -> i128 {
        match self {
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Avrg => (a + b + i128::from(a + b >= 0)) >> 1,
            Self::Absdiff => (a - b).abs(),
            Self::Min => a.min(b),
            Self::Max => a.max(b),
            Self::Shl { clamp } => a << amount(b as u64, clamp),
            Self::Shr { clamp } => a >> amount(b as u64, clamp),
            Self::Set(relation) => relation.holds(a, b).into(),
        }
    }
}

/// A byte, a half or all of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    /// Its place, counted in parts from the lowest.
    pub index: u32,
    /// Its type.
    pub ty: Int,
}

impl Part {
    fn read(self, register: u64) -> i128 {
        self.ty.element(register, self.index)
    }

    fn merge(self, value: i128, register: u64) -> u64 {
        let shift = self.index * self.ty.bits;
        self.ty.cut(value as u64) << shift | register & !(self.ty.cut(u64::MAX) << shift)
    }
}

/// The three kinds of video instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum VideoForm {
    /// One operation, and perhaps a `second` one with `c`, which is `signed` or not.
    Scalar { op: VideoOp, second: Option<Reduction>, signed: bool },
    /// `vmad`.
    MultiplyAdd { negates_product: bool, negates_c: bool, plus_one: bool, shift: u32 },
    /// An operation for each of two or four parts. Where a part is written, `picks` has its sources among those of
    /// `a` and `b` together.
    Simd { op: VideoOp, picks: [Option<[u8; 2]>; 4], accumulates: bool },
}

/// A video instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Video {
    /// What it does.
    pub form: VideoForm,
    /// The parts of `d`, `a` and `b`. A SIMD form takes only their types.
    pub parts: [Part; 3],
    /// `.sat`.
    pub saturates: bool,
}

/// The low bits of a number, read as another type.
fn recast(number: i128, bits: u32, signed: bool) -> i128 {
    Int { bits, signed }.number(number as u64)
}

impl Video {
    fn scalar(&self, op: VideoOp, second: Option<Reduction>, signed: bool, [x, y, c, ..]: Inputs) -> u64 {
        let [d, a, b] = self.parts;
        let (exact, shifts) = (op.apply(a.read(x), b.read(y)), matches!(op, VideoOp::Shl { .. } | VideoOp::Shr { .. }));
        let result = match (d.ty.bits, d.ty.signed) {
            _ if !self.saturates => exact,
            _ if shifts => Int { bits: 32, ..d.ty }.saturate(recast(exact, 34, true)),
            (32, true) => d.ty.saturate(exact),
            // A result that is too large wraps.
            (32, false) => exact.max(0),
            // A negative result counts as too large.
            _ => d.ty.saturate(recast(exact, 64, false)),
        };
        // The second operation works on 64 bits, of which some results bring only 32, sign-extended.
        let kept = if matches!(op, VideoOp::Add | VideoOp::Sub) || shifts && self.saturates { 32 } else { 64 };
        match second {
            Some(second) => {
                second.apply(recast(recast(result, kept, true), 64, signed), recast(c.into(), 32, signed)) as u64
            }
            // `.h1` takes the result's own upper half.
            None if (d.ty.bits, d.index) == (16, 1) => d.merge(result >> 16, c),
            None => d.merge(result, c),
        }
    }

    fn simd(&self, op: VideoOp, picks: [Option<[u8; 2]>; 4], accumulates: bool, [x, y, mut total, ..]: Inputs) -> u64 {
        let ([d, a, b], both) = (self.parts, y << 32 | x & 0xffff_ffff);
        for index in 0..4 {
            let Some([first, second]) = picks[index as usize] else { continue };
            let result = op.apply(a.ty.element(both, first.into()), b.ty.element(both, second.into()));
            let result = if self.saturates { d.ty.saturate(result) } else { result };
            total =
                if accumulates { total.wrapping_add(result as u64) } else { Part { index, ..d }.merge(result, total) };
        }
        total
    }
}

impl Pure for Video {
    fn apply(&self, x: Inputs) -> Outputs {
        let result = match self.form {
            VideoForm::Scalar { op, second, signed } => self.scalar(op, second, signed, x),
            VideoForm::Simd { op, picks, accumulates } => self.simd(op, picks, accumulates, x),
            VideoForm::MultiplyAdd { negates_product, negates_c, plus_one, shift } => {
                let [_, a, b] = self.parts;
                let signed = a.ty.signed || b.ty.signed || negates_product || negates_c;
                // Whole words count as signed, whatever their types say.
                let product = recast(a.read(x[0]), 32, true) * recast(b.read(x[1]), 32, true);
                let c = recast(x[2].into(), 32, true);
                let sum = if negates_product { -product } else { product } + if negates_c { -c } else { c };
                let scaled = recast(recast(sum + i128::from(plus_one), 64, signed) >> shift, 64, true);
                (if self.saturates { Int { bits: 32, signed }.saturate(scaled) } else { scaled }) as u64
            }
        };
        [result & 0xffff_ffff, 0, 0, 0]
    }
}
