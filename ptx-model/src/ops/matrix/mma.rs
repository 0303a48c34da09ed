//! `mma` and `wmma.mma`: a product of matrices in the registers of one warp.

use super::fragment::{Fragment, Matrix};
use super::product::Product;
use crate::ops::bits::{Int, Lanes};

/// The sizes of a product: A is m by k, and B is k by n.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Shape {
    pub m: usize,
    pub n: usize,
    pub k: usize,
}

/// How the operands of an [`Mma`] lie in its inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MmaLayout {
    /// A, B and C are [`Fragment`]s.
    Dense,
    /// So they are here, but A and B are repeated until each fills eight registers, as `wmma` has it for `.f16`.
    Repeated,
    /// A has half of its elements, and the metadata and its selector follow C.
    Sparse,
    /// The `.f16` `m8n8k4`: four products, each on eight lanes.
    #[allow(missing_docs)]
    Quarters { a_by_rows: bool, b_by_rows: bool },
}

/// A product of matrices in the registers of one warp.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Mma {
    pub shape: Shape,
    pub product: Product,
    pub layout: MmaLayout,
}

impl Mma {
    /// The registers of D, from the instruction's inputs.
    #[inline(always)]
    pub fn apply(&self, inputs: &[Lanes]) -> Vec<Lanes> {
        let Self { shape: Shape { m, n, k }, product, layout } = *self;
        if let MmaLayout::Quarters { a_by_rows, b_by_rows } = layout {
            return self.quarters(inputs, a_by_rows, b_by_rows);
        }
        let a = Fragment::factor(m, if layout == MmaLayout::Sparse { k / 2 } else { k }, product.a.bits());
        let (b, c) = (Fragment::factor(n, k, product.b.bits()), Fragment::accumulator(m, n, product.c.bits()));
        let width = |factor: Fragment| if layout == MmaLayout::Repeated { 8 } else { factor.registers() };
        let (b_inputs, c_inputs) = inputs[width(a)..].split_at(width(b));
        let positions = match &c_inputs[c.registers()..] {
            [metadata, selector] => Some(product.sparse_positions(a.columns, metadata, selector[0] as usize % 4)),
            _ => None,
        };
        let (b, mut sums) = (product.prepare(b.gather(b_inputs).transposed()), c.gather(c_inputs));
        product.accumulate(&a.gather(inputs), positions.as_ref(), &b, &mut sums);
        Fragment::accumulator(m, n, product.d.bits()).scatter(&sums)
    }

    #[inline(never)]
    fn quarters(&self, inputs: &[Lanes], a_by_rows: bool, b_by_rows: bool) -> Vec<Lanes> {
        let (c_bits, d_bits) = (self.product.c.bits(), self.product.d.bits());
        let mut outputs = vec![[0; 32]; d_bits / 4];
        for quarter in 0..4 {
            // Each place is one of the quarter's eight lanes, and an element among that lane's.
            let lane = |place: usize| 4 * quarter + place % 4 + place / 4 * 16;
            let read = |first: usize, bits: usize, (place, index): (usize, usize)| {
                Int::unsigned(bits as u32).cut(inputs[first + index * bits / 32][lane(place)] >> (index * bits % 32))
            };
            let factor =
                |along_k: bool, line: usize, k: usize| if along_k { (line, k) } else { (line & 4 | k, line % 4) };
            let accumulator = |bits: usize, row: usize, column: usize| match bits {
                16 => (row, column),
                _ => (row & 5 | column & 2, column & 5 | row & 2),
            };
            let a = Matrix::from_fn(8, 4, |row, k| read(0, 16, factor(a_by_rows, row, k)));
            let b = Matrix::from_fn(4, 8, |k, column| read(2, 16, factor(!b_by_rows, column, k)));
            let mut sums = Matrix::from_fn(8, 8, |row, column| read(4, c_bits, accumulator(c_bits, row, column)));
            self.product.accumulate(&a, None, &self.product.prepare(b), &mut sums);
            for (position, sum) in sums.elements.iter().enumerate() {
                let (place, index) = accumulator(d_bits, position / 8, position % 8);
                outputs[index * d_bits / 32][lane(place)] |= sum << (index * d_bits % 32);
            }
        }
        outputs
    }
}
