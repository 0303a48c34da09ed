//! The `wgmma`s that a block has in flight.
//!
//! A product reads shared memory when one of its four warps waits for it, and reaches a warp's registers when that
//! warp does. Until then those registers keep their old 32 bits, with a mark above them that names the result.
//! Compilers copy accumulators between virtual registers at any time, which ptxas undoes; here, `mov` copies the mark.

use std::collections::VecDeque;

use ptx_model::ops::Lanes;
use ptx_model::ops::matrix::{Fragment, Matrix, Prepared, Product, Shape};

use super::descriptor::{Descriptor, Operand, ReadShared};
use crate::error::Outcome;
use crate::program::Wgmma;
use crate::registers::with_wide_vectors;

/// A warp waits for its oldest product when it has this many in flight, which bounds the memory that they take.
const MOST_IN_FLIGHT: usize = 256;
/// The top two bits of a marked register. Extending a 32-bit value never gives them.
const MARK: u64 = 0b10;
/// A mark has a product's number modulo this.
const NUMBERS: usize = 1 << 22;

/// One warp's 16 rows of a product.
struct Issued {
    instruction: Wgmma,
    /// C, which may have marks, and then D.
    sums: Vec<Lanes>,
    /// The inputs after the accumulators, until it is computed.
    operands: Option<Vec<Lanes>>,
}

/// One warp's products. They are numbered from 0, as they are issued.
#[derive(Default)]
struct Queue {
    products: VecDeque<Issued>,
    retired: usize,
    /// Where each group that may still be in flight ends.
    groups: VecDeque<usize>,
}

impl Queue {
    fn issued(&self) -> usize {
        self.retired + self.products.len()
    }

    /// Replaces the marks of the products before `end` with their results.
    fn resolve(&self, register: &mut Lanes, end: usize) {
        if register[0] >> 62 != MARK {
            return;
        }
        let mark = register[0] >> 32;
        let place = ((mark >> 8) as usize).wrapping_sub(self.retired) % NUMBERS;
        let product = self.products.get(place).filter(|_| self.retired + place < end);
        if let Some(results) = product.and_then(|product| product.sums.get(mark as usize & 0xff)) {
            register
                .iter_mut()
                .zip(results)
                .filter(|(value, _)| **value >> 32 == mark)
                .for_each(|(value, result)| *value = *result);
        }
    }
}

/// What B is read from, and how.
type Source = (Descriptor, Shape, Product, bool);

#[derive(Default)]
pub(crate) struct TensorCores {
    /// By the warp's rank in the block.
    queues: Vec<Queue>,
}

impl TensorCores {
    fn queue(&mut self, warp: usize) -> &mut Queue {
        self.queues.resize_with(self.queues.len().max((warp | 3) + 1), Queue::default);
        &mut self.queues[warp]
    }

    pub fn reset(&mut self) {
        self.queues.clear();
    }

    /// Starts a product with these inputs, and gives what its `count` accumulators hold meanwhile.
    pub fn issue(&mut self, warp: usize, instruction: Wgmma, mut inputs: Vec<Lanes>, count: usize) -> Vec<Lanes> {
        let queue = self.queue(warp);
        let (operands, number) = (Some(inputs.split_off(count)), (queue.issued() % NUMBERS) as u64);
        let marked = |(index, old): (usize, &Lanes)| {
            old.map(|value| MARK << 62 | number << 40 | (index as u64) << 32 | value & 0xffff_ffff)
        };
        let outputs = inputs.iter().enumerate().map(marked).collect();
        queue.products.push_back(Issued { instruction, sums: inputs, operands });
        outputs
    }

    pub fn commit(&mut self, warp: usize) {
        let queue = self.queue(warp);
        queue.groups.push_back(queue.issued());
        queue.groups.drain(..queue.groups.partition_point(|&end| end <= queue.retired));
    }

    /// How many products a warp must have finished, so that only its `pending` latest groups are in flight.
    pub fn end_of_wait(&mut self, warp: usize, pending: usize) -> usize {
        self.queue(warp).groups.iter().nth_back(pending).copied().unwrap_or(0)
    }

    /// How many products a warp must have finished before it goes on, if it has too many in flight.
    pub fn end_of_excess(&mut self, warp: usize) -> Option<usize> {
        let queue = self.queue(warp);
        (queue.products.len() > MOST_IN_FLIGHT).then_some(queue.retired + 1)
    }

    /// A warp of this one's warpgroup, among the mask `running`, that has not yet issued `end` products.
    pub fn straggler(&self, warp: usize, end: usize, running: u32) -> Option<usize> {
        (warp & !3..=warp | 3).find(|&other| running >> other & 1 == 1 && self.queues[other].issued() < end)
    }

    /// Computes the warpgroup's products before `end`. `shared` gives a product's number the 16 bytes at an address.
    pub fn compute(
        &mut self,
        warp: usize,
        end: usize,
        mut shared: impl FnMut(usize, Operand, u64) -> Outcome<u128>,
    ) -> Outcome {
        for number in self.queue(warp).retired..end {
            let (mut last_b, shared) = (None, &mut |operand, address| shared(number, operand, address));
            for (quarter, queue) in self.queues[warp & !3..=warp | 3].iter_mut().enumerate() {
                let place = number.wrapping_sub(queue.retired);
                let Some(operands) = queue.products.get_mut(place).and_then(|product| product.operands.take()) else {
                    continue;
                };
                let mut sums = std::mem::take(&mut queue.products[place].sums);
                sums.iter_mut().for_each(|register| queue.resolve(register, number));
                let product = &mut queue.products[place];
                product.sums = multiply(&product.instruction, quarter, &sums, &operands, &mut last_b, shared)?;
            }
        }
        Ok(())
    }

    /// Gives a register its result, if it waits for one of the warp's products before `end`, which are computed.
    pub fn deliver(&self, warp: usize, end: usize, register: &mut Lanes) {
        self.queues[warp].resolve(register, end);
    }

    /// Forgets the warp's products before `end`, which have been delivered.
    pub fn retire(&mut self, warp: usize, end: usize) {
        let queue = self.queue(warp);
        let count = end.saturating_sub(queue.retired);
        for place in count..queue.products.len() {
            let mut sums = std::mem::take(&mut queue.products[place].sums);
            sums.iter_mut().for_each(|register| queue.resolve(register, end));
            queue.products[place].sums = sums;
        }
        queue.products.drain(..count);
        queue.retired += count;
    }
}

/// The registers of D for one `quarter` of the rows. The four warps mostly have the same B, so the last one is kept.
fn multiply(
    instruction: &Wgmma,
    quarter: usize,
    c: &[Lanes],
    operands: &[Lanes],
    last_b: &mut Option<(Source, Prepared)>,
    shared: &mut ReadShared,
) -> Outcome<Vec<Lanes>> {
    let Wgmma { shape: shape @ Shape { n, k, .. }, product, a_in_registers, sparse, scale_d, scales, transposes } =
        *instruction;
    let (bits, stored) = (product.a.bits(), if sparse.is_some() { k / 2 } else { k });
    let input = |index: usize| &operands[index - c.len()];
    let descriptor = |operand: usize, side: usize| Descriptor {
        bits: operands[operand][0],
        side: side as u8,
        transposed: transposes[side].is_some_and(|index| input(index)[0] & 1 == 1),
    };
    let is_negated = scales.map(|scale| scale.is_some_and(|index| (input(index)[0] as i32) < 0));
    let scaled = |mut matrix: Matrix, side: usize| {
        matrix.elements.iter_mut().for_each(|element| *element ^= u64::from(is_negated[side]) << (bits - 1));
        matrix
    };
    let a = match a_in_registers {
        true => Fragment::factor(16, stored, bits).gather(operands),
        false => descriptor(0, 0).read(16 * quarter..16 * quarter + 16, stored, bits, shared)?,
    };
    let source = (descriptor(if a_in_registers { 4 } else { 1 }, 1), shape, product, is_negated[1]);
    let b = match last_b.take() {
        Some((known, b)) if known == source => b,
        _ => {
            let b = scaled(source.0.read(0..n, k, bits, shared)?, 1).transposed();
            with_wide_vectors(
                #[inline(always)]
                || product.prepare(b),
            )
        }
    };
    let accumulator = Fragment::accumulator(16, n, product.d.bits());
    let mut sums = if input(scale_d)[0] & 1 == 1 { accumulator.gather(c) } else { Matrix::from_fn(16, n, |_, _| 0) };
    let positions =
        sparse.map(|index| product.sparse_positions(stored, input(index), input(index + 1)[0] as usize % 4));
    let a = scaled(a, 0);
    with_wide_vectors(
        #[inline(always)]
        || product.accumulate(&a, positions.as_ref(), &b, &mut sums),
    );
    *last_b = Some((source, b));
    Ok(accumulator.scatter(&sums))
}
