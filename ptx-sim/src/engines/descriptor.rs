//! Reads a `wgmma` operand from shared memory, as its descriptor lays it out.

use std::ops::Range;

use ptx_model::ops::matrix::Matrix;

use super::tensor_map::Swizzle;
use crate::error::Outcome;

/// The part of a product that some bytes belong to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Operand {
    /// 0 for A, and 1 for B.
    pub side: u8,
    /// Their first value of m or n.
    pub row: u16,
}

/// Gives the 16 bytes at a shared address of the block.
pub(super) type ReadShared<'a> = dyn FnMut(Operand, u64) -> Outcome<u128> + 'a;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Descriptor {
    pub bits: u64,
    pub side: u8,
    /// Whether m or n runs along memory, rather than k.
    pub transposed: bool,
}

impl Descriptor {
    /// The matrix whose rows are the values `rows` of m or n, each with `depth` elements of `bits` bits.
    pub fn read(self, rows: Range<usize>, depth: usize, bits: usize, shared: &mut ReadShared) -> Outcome<Matrix> {
        let [start, leading, stride] = [0, 16, 32].map(|shift| (self.bits >> shift & 0x3fff) << 4);
        let swizzle =
            [Swizzle::None, Swizzle::Bytes128, Swizzle::Bytes64, Swizzle::Bytes32][(self.bits >> 62) as usize];
        let (span, first_row) = (swizzle.span(), self.bits >> 49 & 7);
        // A line is what runs along memory. Eight lines lie together, each with one span of its bytes.
        let (next_lines, next_span) =
            if self.transposed && swizzle == Swizzle::None { (leading, stride) } else { (stride, leading) };
        let (lines, along) = if self.transposed { (0..depth, rows) } else { (rows, 0..depth) };
        let mut elements = Vec::with_capacity(lines.len() * along.len());
        for line in lines.start as u64..lines.end as u64 {
            for byte in ((along.start * bits / 8) as u64..(along.end * bits / 8) as u64).step_by(16) {
                let address = start + line / 8 * next_lines + line % 8 * span + byte / span * next_span + byte % span;
                let row = if self.transposed { byte * 8 / bits as u64 } else { line } as u16;
                let piece = shared(Operand { side: self.side, row }, swizzle.apply(address, first_row))?;
                elements.extend((0..128 / bits).map(|index| (piece >> (index * bits)) as u64 & ((1 << bits) - 1)));
            }
        }
        let matrix = Matrix { columns: along.len(), elements };
        Ok(if self.transposed { matrix.transposed() } else { matrix })
    }
}
