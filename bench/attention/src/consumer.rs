//! The order of a consumer's work.
//!
//! The softmax needs a step's scores, and the second product needs the softmax. To keep the tensor cores busy, the second
//! product runs one step late, while the next step's softmax is worked out. That also holds from one job to the next.

use ptx_runtime::tma::{self, TensorMap};
use ptx_runtime::wgmma::Accumulators;
use ptx_runtime::{SharedPtr, bf16, mma, warp};

use crate::jobs::{Job, Problem};
use crate::products::{Scoring, Summing};
use crate::softmax::{self, PerRow, Softmax, Sums};
use crate::tile::{ROWS_OF_WARP, Ring, Tile};

/// Answers 16 queries of each of the block's jobs, from `first_row` of its tile. A whole warpgroup calls it.
pub unsafe fn run<const WIDTH: usize>(
    problem: Problem,
    mut ring: Ring<WIDTH>,
    first_row: u32,
    buffer: SharedPtr<Tile<ROWS_OF_WARP, WIDTH>>,
    out: &TensorMap,
) where
    Sums<WIDTH>: Accumulators<bf16>,
{
    let output = Output { map: out, buffer, first_row };
    let seen = |job| [0, 8].map(|below| problem.keys_seen(job, first_row + warp::lane_id() / 4 + below));
    let mut jobs = problem.jobs();
    let Some(mut job) = jobs.next() else { return };
    unsafe {
        // The very first step has no earlier one to sum up.
        let mut scoring = Scoring::new(&mut ring, first_row);
        let keys = scoring.start(&mut ring);
        scoring.finish::<0>(keys);
        let mut softmax = Softmax::start(problem.scale, &mut scoring.scores, seen(job));
        let mut summing = Summing::new(softmax::narrow(&scoring.scores));

        loop {
            for _ in 1..job.steps {
                let (keys, values) = (scoring.start(&mut ring), summing.start(&mut ring));
                scoring.finish::<1>(keys);
                let factors = softmax.advance(&mut scoring.scores);
                summing.finish(values);
                summing.weights = softmax::narrow(&scoring.scores);
                if let Some(factors) = factors {
                    softmax::scale_rows(&mut summing.results, factors);
                }
            }
            let Some(next) = jobs.next() else { break };

            // The next job's first step sums up this one's last.
            scoring = Scoring::new(&mut ring, first_row);
            let (keys, values) = (scoring.start(&mut ring), summing.start(&mut ring));
            let factors = softmax.finish();
            scoring.finish::<1>(keys);
            softmax = Softmax::start(problem.scale, &mut scoring.scores, seen(next));
            summing.finish(values);
            output.store(job, summing.results, factors);
            (job, summing) = (next, Summing::new(softmax::narrow(&scoring.scores)));
        }

        let values = summing.start(&mut ring);
        summing.finish(values);
        output.store(job, summing.results, softmax.finish());
        tma::wait_read::<0>();
    }
}

/// Where one warp's results go. They pass through shared memory to TMA, which leaves out the rows past the end.
struct Output<'a, const WIDTH: usize> {
    map: &'a TensorMap,
    buffer: SharedPtr<Tile<ROWS_OF_WARP, WIDTH>>,
    first_row: u32,
}

impl<const WIDTH: usize> Output<'_, WIDTH> {
    unsafe fn store(&self, job: Job, mut results: Sums<WIDTH>, factors: PerRow) {
        softmax::scale_rows(&mut results, factors);
        unsafe {
            // The job before used the buffer too.
            tma::wait_read::<0>();
            warp::sync_warp(u32::MAX);
            for (k, square) in softmax::narrow(&results).into_iter().enumerate() {
                mma::stmatrix(Tile::square(self.buffer, 0, 16 * k), square);
            }
            tma::fence_shared();
            warp::sync_warp(u32::MAX);
            if warp::elect() {
                let corner = [0, job.first_query + self.first_row, 0, job.head];
                tma::store(self.map, corner.map(u32::cast_signed), self.buffer, None);
                tma::commit();
            }
        }
    }
}
