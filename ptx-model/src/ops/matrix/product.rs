//! D = A × B + C, as each kind of tensor-core instruction sums it.

use super::fragment::Matrix;
use super::fused::{Eight, LEFT_FRACTION, RIGHT_FRACTION, Sums};
use crate::ops::bits::{Int, Lanes, Pure};
use crate::ops::float::{Arithmetic, ArithmeticOp, Encoding, Format, Modifiers, Rounding};

/// The type of a matrix's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Element {
    Int(Int),
    Float(Encoding),
}

impl Element {
    /// Its width.
    pub fn bits(self) -> usize {
        match self {
            Self::Int(ty) => ty.bits as usize,
            Self::Float(encoding) => encoding.bits() as usize,
        }
    }

    fn encoding(self) -> Encoding {
        if let Self::Float(encoding) = self { encoding } else { unreachable!("integers are summed as integers") }
    }

    fn number(self, bits: u64) -> i32 {
        if let Self::Int(ty) = self { ty.extend(bits) as i32 } else { unreachable!("floats are summed as floats") }
    }
}

/// How the products along k are summed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Summation {
    /// By fused sums of at most `step` products each, whose terms keep `kept` bits after the point.
    #[allow(missing_docs)]
    Fused { kept: u8, step: usize },
    /// FP8 in `mma`, which ptxas widens to `.f16`: by two fused sums from zero, to which C is added.
    WidenedBytes,
    /// `.f64`: by a chain of fused multiply-adds from C.
    Chain(Rounding),
    /// The `.f16` `m8n8k4`, which ptxas builds from `.f32` arithmetic.
    Scalar,
    /// Integers, exactly. Bits are multiplied by `xor`, or else by `and`.
    #[allow(missing_docs)]
    Exact { xor: bool, satfinite: bool },
}

/// A matrix product's types and arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Product {
    pub a: Element,
    pub b: Element,
    pub c: Element,
    pub d: Element,
    pub summation: Summation,
}

/// B, in the form in which many rows of A can be multiplied with it.
pub struct Prepared {
    matrix: Matrix,
    /// For fused sums, each strip of eight columns, row by row.
    strips: Vec<Eight>,
}

impl Product {
    /// The encoding that a fused sum takes a factor to have.
    fn counted_as(&self, factor: Element) -> Encoding {
        if self.summation == Summation::WidenedBytes { Encoding::F16 } else { factor.encoding() }
    }

    /// Reads B, which has a row for each k.
    #[inline(always)]
    pub fn prepare(&self, b: Matrix) -> Prepared {
        let mut strips = Vec::new();
        if matches!(self.summation, Summation::Fused { .. } | Summation::WidenedBytes) {
            for first in (0..b.columns).step_by(8) {
                for row in b.elements.chunks(b.columns) {
                    strips.push(Eight::new(
                        &row[first..][..8],
                        self.b.encoding(),
                        self.counted_as(self.b),
                        RIGHT_FRACTION,
                    ));
                }
            }
        }
        Prepared { matrix: b, strips }
    }

    /// For each stored element of a sparse A of 16 rows, the k that the warp's `metadata` gives it.
    pub fn sparse_positions(&self, stored_columns: usize, metadata: &Lanes, selector: usize) -> Matrix {
        let bits = self.a.bits();
        // Four bits of metadata place two units among four. A `.tf32` is two units, and a unit is two 4-bit integers.
        let (per_nibble, per_unit) = match bits {
            32 => (1, 1),
            4 => (4, 2),
            _ => (2, 1),
        };
        let lanes_used = stored_columns / per_nibble / 4;
        Matrix::from_fn(16, stored_columns, |row, column| {
            let (chunk, is_lower) = (column / per_nibble, row / 8);
            let (lane, nibble) = match bits {
                16.. => (chunk / 4, is_lower * 4 + chunk % 4),
                _ => (chunk / 8 * 2 + is_lower, chunk % 8),
            };
            let word = metadata[row % 8 * 4 + (selector * lanes_used + lane) % 4];
            let unit = (word >> (4 * nibble + 2 * (column % per_nibble / per_unit)) & 3) as usize;
            (2 * per_nibble * chunk + if bits == 32 { unit / 2 } else { unit * per_unit + column % per_unit }) as u64
        })
    }

    /// Turns C into D. A sparse A has only its stored elements, and `positions` has the k of each.
    #[inline(always)]
    pub fn accumulate(&self, a: &Matrix, positions: Option<&Matrix>, b: &Prepared, c: &mut Matrix) {
        let mut products = (0..a.columns).map(|k| [k, k]).collect::<Vec<_>>();
        for (row, accumulators) in c.elements.chunks_mut(c.columns).enumerate() {
            if let Some(positions) = positions {
                products.iter_mut().for_each(|[k, position]| *position = positions.at(row, *k) as usize);
            }
            let a = &a.elements[row * a.columns..][..a.columns];
            match self.summation {
                Summation::Fused { .. } | Summation::WidenedBytes => self.fused_row(a, &products, b, accumulators),
                _ => self.plain_row(a, &products, &b.matrix, accumulators),
            }
        }
    }

    #[inline(always)]
    fn fused_row(&self, a: &[u64], products: &[[usize; 2]], b: &Prepared, accumulators: &mut [u64]) {
        let mut left = [Eight::default(); 4];
        for (eight, bits) in left.iter_mut().zip(a.chunks(8)) {
            *eight = Eight::new(bits, self.a.encoding(), self.counted_as(self.a), LEFT_FRACTION);
        }
        let (c, d) = (self.c.encoding(), self.d.encoding());
        // Where the two differ, the sum is made in `.f32`.
        let encoding = if c == d { c } else { Encoding::F32 };
        convert(accumulators, c, encoding);
        let depth = b.strips.len() / (accumulators.len() / 8);
        for (right, accumulators) in b.strips.chunks(depth).zip(accumulators.chunks_mut(8)) {
            if let Summation::Fused { kept, step } = self.summation {
                for products in products.chunks(step) {
                    Sums { left: &left, right, products, kept: kept.into(), encoding }.add_to(accumulators);
                }
            } else {
                widened_bytes(Sums { left: &left, right, products, kept: 25, encoding }, accumulators);
            }
        }
        convert(accumulators, encoding, d);
    }

    fn plain_row(&self, a: &[u64], products: &[[usize; 2]], b: &Matrix, accumulators: &mut [u64]) {
        for (n, accumulator) in accumulators.iter_mut().enumerate() {
            let pairs = products.iter().map(|&[k, position]| (a[k], b.at(position, n)));
            *accumulator = match self.summation {
                Summation::Exact { xor, satfinite } => {
                    let term =
                        |(a, b): (u64, u64)| if xor { (a ^ b) as i32 } else { self.a.number(a) * self.b.number(b) };
                    let (sum, c) = (pairs.map(term).sum::<i32>(), *accumulator as i32);
                    u64::from(if satfinite { c.saturating_add(sum) } else { c.wrapping_add(sum) } as u32)
                }
                Summation::Chain(rounding) => {
                    let mut fma = Arithmetic::plain(ArithmeticOp::Fma, Format::single(Encoding::F64));
                    fma.modifiers.rounding = rounding;
                    pairs.fold(*accumulator, |sum, (a, b)| fma.apply([a, b, sum, 0, 0])[0])
                }
                _ => self.scalar_sum(&pairs.collect::<Vec<_>>(), *accumulator),
            };
        }
    }

    fn scalar_sum(&self, pairs: &[(u64, u64)], c: u64) -> u64 {
        let value = |ty: Element, bits| Format::single(ty.encoding()).to_f64(bits, 0, false) as f32;
        // A product of two `.f16` is exact in `.f32`, so it makes no difference whether it is fused.
        let [p, q, r, s] = [0, 1, 2, 3].map(|k| value(self.a, pairs[k].0) * value(self.b, pairs[k].1));
        let c = value(self.c, c);
        let sum = if self.d.bits() == 32 { c + (0.0 + p + q + r + s) } else { c + (p + q) + (r + s) };
        self.d.encoding().round_f64(sum.into(), Modifiers::NONE)
    }
}

#[inline(always)]
fn convert(values: &mut [u64], from: Encoding, to: Encoding) {
    if from != to {
        values
            .iter_mut()
            .for_each(|bits| *bits = to.round_f64(Format::single(from).to_f64(*bits, 0, false), Modifiers::NONE));
    }
}

/// The first sum takes the lower half of each register of A, and the second the upper half.
fn widened_bytes(whole: Sums, accumulators: &mut [u64]) {
    let mut sums = [0; 8];
    for half in 0..2 {
        let products = whole.products.iter().copied().filter(|[k, _]| k / 2 % 2 == half).collect::<Vec<_>>();
        Sums { products: &products, ..whole }.add_to(&mut sums);
    }
    let add = Arithmetic::plain(ArithmeticOp::Add, Format::single(whole.encoding));
    for (accumulator, sum) in accumulators.iter_mut().zip(sums) {
        *accumulator = add.apply([sum, *accumulator, 0, 0, 0])[0];
    }
}
