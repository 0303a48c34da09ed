//! The softmax of rows whose scores arrive a tile at a time.
//!
//! A weight is 2 to the power of its scaled score less an offset, which only has to keep it in range. The weights are added
//! up as they come, and the results are divided by their total at the end. When an offset has to grow, all that was added
//! up so far shrinks to match.

use core::array;
use core::f32::consts::LOG2_E;

#[cfg(target_arch = "nvptx64")]
use ptx_runtime::math::*;
use ptx_runtime::{bf16, float, warp};

/// A thread's part of a warp's 16 rows, as tensor cores lay them out: 8 numbers of each 16 × 16 square.
///
/// It has two rows, `lane / 4` and the one 8 below, and shares them with three other lanes.
pub type Sums<const WIDTH: usize> = [[f32; 8]; WIDTH];
/// The same in pairs of bf16, as tensor cores take them.
pub type Pairs<const WIDTH: usize> = [[u32; 4]; WIDTH];
/// A number for each of a thread's rows.
pub type PerRow<T = f32> = [T; 2];

/// How far a scaled score may be above its row's offset. A weight of 2⁸ is as exact as one of 1, and with this slack the
/// offsets hardly ever change after the first step.
const SLACK: f32 = 8.0;

/// The state of a thread's two rows.
#[derive(Clone, Copy)]
pub struct Softmax {
    scale: f32,
    offsets: PerRow,
    /// This thread's share of the sum of the weights.
    totals: PerRow,
}

impl Softmax {
    /// Turns the first scores of new rows into weights. Only so many of them are `seen`, and at least one.
    pub unsafe fn start<const WIDTH: usize>(scale: f32, scores: &mut Sums<WIDTH>, seen: PerRow<u32>) -> Self {
        for (index, score) in scores.as_flattened_mut().iter_mut().enumerate() {
            if column_of(index) >= seen[row_of(index)] {
                *score = f32::NEG_INFINITY;
            }
        }
        let mut softmax = Self { scale: scale * LOG2_E, offsets: [f32::NEG_INFINITY; 2], totals: [0.0; 2] };
        unsafe { softmax.raise_offsets(softmax.peaks(scores)) };
        softmax.exponentiate(scores);
        softmax
    }

    /// Turns the next scores into weights. If the offsets grew, it gives the factors for the earlier results.
    pub unsafe fn advance<const WIDTH: usize>(&mut self, scores: &mut Sums<WIDTH>) -> Option<PerRow> {
        let peaks = self.peaks(scores);
        let is_too_high = |row: usize| peaks[row] > self.offsets[row] + SLACK;
        let must_raise = unsafe { warp::warp_vote_any(u32::MAX, is_too_high(0) | is_too_high(1)) };
        let factors = must_raise.then(|| unsafe { self.raise_offsets(peaks) });
        self.exponentiate(scores);
        factors
    }

    /// The factors that make each row's weights add up to 1.
    pub unsafe fn finish(self) -> PerRow {
        self.totals.map(|total| float::fast_rcp(unsafe { across_row(total, |a, b| a + b) }))
    }

    /// The highest of this thread's scores, scaled.
    fn peaks<const WIDTH: usize>(&self, scores: &Sums<WIDTH>) -> PerRow {
        let mut peaks = [scores[0][0], scores[0][2]];
        for (index, &score) in scores.as_flattened().iter().enumerate() {
            peaks[row_of(index)] = peaks[row_of(index)].max(score);
        }
        peaks.map(|peak| peak * self.scale)
    }

    unsafe fn raise_offsets(&mut self, peaks: PerRow) -> PerRow {
        array::from_fn(|row| {
            let offset = unsafe { across_row(peaks[row], f32::max) }.max(self.offsets[row]);
            let factor = float::fast_exp2(self.offsets[row] - offset);
            self.offsets[row] = offset;
            self.totals[row] *= factor;
            factor
        })
    }

    fn exponentiate<const WIDTH: usize>(&mut self, scores: &mut Sums<WIDTH>) {
        for (index, score) in scores.as_flattened_mut().iter_mut().enumerate() {
            *score = float::fast_exp2(score.mul_add(self.scale, -self.offsets[row_of(index)]));
            self.totals[row_of(index)] += *score;
        }
    }
}

/// Multiplies each row by its factor.
pub fn scale_rows<const WIDTH: usize>(sums: &mut Sums<WIDTH>, factors: PerRow) {
    for (index, sum) in sums.as_flattened_mut().iter_mut().enumerate() {
        *sum *= factors[row_of(index)];
    }
}

/// Rounds to bf16.
pub fn narrow<const WIDTH: usize>(sums: &Sums<WIDTH>) -> Pairs<WIDTH> {
    let pair = |square: &[f32; 8], index: usize| float::narrow_pair::<bf16>([square[2 * index], square[2 * index + 1]]);
    sums.each_ref().map(|square| array::from_fn(|index| bytemuck::cast(pair(square, index))))
}

/// Which of its two rows the thread's number at `index` is in.
fn row_of(index: usize) -> usize {
    index / 2 % 2
}

fn column_of(index: usize) -> u32 {
    warp::lane_id() % 4 * 2 + (index / 4 * 8 + index % 2) as u32
}

/// Combines the values of the four lanes that share a row.
unsafe fn across_row(value: f32, combine: fn(f32, f32) -> f32) -> f32 {
    let with = |value: f32, other: u32| combine(value, unsafe { warp::warp_shuffle_xor(u32::MAX, value, other, 32) }.0);
    with(with(value, 1), 2)
}
