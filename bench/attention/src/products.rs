//! The two matrix products of a step, and the registers that they work on. A whole warpgroup makes each call.

use core::array;

use ptx_runtime::wgmma::{self, Accumulators};
use ptx_runtime::{bf16, mma, tma, warp};

use crate::softmax::{Pairs, Sums};
use crate::tile::{ROWS, Ring, Stage, Tile};

/// scores = Q × Kᵀ.
pub struct Scoring<const WIDTH: usize> {
    queries: Pairs<WIDTH>,
    pub scores: Sums<{ ROWS / 16 }>,
}

impl<const WIDTH: usize> Scoring<WIDTH> {
    /// Takes the warp's queries out of the ring. In registers, they leave shared memory's bandwidth to the keys.
    pub unsafe fn new(ring: &mut Ring<WIDTH>, first_row: u32) -> Self {
        unsafe {
            let stage = ring.next_full();
            let queries = array::from_fn(|k| mma::ldmatrix(Tile::square(stage.buffer, first_row as usize, 16 * k)));
            // Without the fence, the next load could overtake these reads.
            tma::fence_shared();
            warp::sync_warp(u32::MAX);
            release(stage);
            Self { queries, scores: [[0.0; _]; _] }
        }
    }

    /// Starts on the next keys in the ring.
    pub unsafe fn start(&mut self, ring: &mut Ring<WIDTH>) -> Stage<WIDTH> {
        unsafe {
            let keys = ring.next_full();
            wgmma::fence(&mut (&mut self.scores, &mut self.queries));
            for (k, square) in self.queries.iter().enumerate() {
                wgmma::mma_async_registers(&mut self.scores, square, Tile::matrix(keys.buffer, 0, 16 * k), k > 0);
            }
            wgmma::commit();
            keys
        }
    }

    /// Waits for the scores, but not for the `LATER` products that were started since.
    pub unsafe fn finish<const LATER: u32>(&mut self, keys: Stage<WIDTH>) {
        unsafe {
            wgmma::wait::<LATER>(&mut (&mut self.scores, &mut self.queries));
            release(keys);
        }
    }
}

/// results += weights × V.
pub struct Summing<const WIDTH: usize> {
    pub weights: Pairs<{ ROWS / 16 }>,
    pub results: Sums<WIDTH>,
}

impl<const WIDTH: usize> Summing<WIDTH>
where
    Sums<WIDTH>: Accumulators<bf16>,
{
    pub fn new(weights: Pairs<{ ROWS / 16 }>) -> Self {
        Self { weights, results: [[0.0; _]; _] }
    }

    /// Starts on the next values in the ring.
    pub unsafe fn start(&mut self, ring: &mut Ring<WIDTH>) -> Stage<WIDTH> {
        unsafe {
            let values = ring.next_full();
            wgmma::fence(&mut (&mut self.results, &mut self.weights));
            for (k, square) in self.weights.iter().enumerate() {
                let rows = Tile::matrix(values.buffer, 16 * k, 0).transposed_panels(ROWS as u32);
                wgmma::mma_async_registers(&mut self.results, square, rows, true);
            }
            wgmma::commit();
            values
        }
    }

    /// Waits for the results.
    pub unsafe fn finish(&mut self, values: Stage<WIDTH>) {
        unsafe {
            wgmma::wait::<0>(&mut (&mut self.results, &mut self.weights));
            release(values);
        }
    }
}

/// Tells the producer that this warp is done with a stage.
unsafe fn release<const WIDTH: usize>(stage: Stage<WIDTH>) {
    unsafe {
        if warp::elect() {
            stage.release();
        }
    }
}
