//! Forward attention for Hopper: softmax(scale × Q × Kᵀ) × V in bf16, for heads of size 64 or 128 and of any length.
//!
//! The scores are never stored. A block takes 128 queries and goes through the keys a tile at a time, while it keeps a
//! running softmax and the weighted sums of the values in registers, as FlashAttention does.
//!
//! Each block stays on its multiprocessor and works through jobs (`jobs.rs`). One thread is the producer: it keeps a ring
//! in shared memory full of tiles of Q, K and V (`tile.rs`). Two warpgroups are consumers, with 64 queries each
//! (`consumer.rs`). They have the tensor cores run two products for each step (`products.rs`), and work out the softmax
//! in the meantime (`softmax.rs`).

#![no_std]

mod consumer;
mod jobs;
mod products;
mod softmax;
mod tile;

use ptx_runtime::pipeline::Stages;
use ptx_runtime::tma::{self, TensorMap};
use ptx_runtime::wgmma::Accumulators;
use ptx_runtime::{bf16, kernel, shared, thread, warp, warpgroup};

pub use jobs::{Mask, Problem};
use softmax::Sums;
pub use tile::{PANEL, ROWS, ROWS_OF_WARP};
use tile::{Ring, STAGES, Tile};

/// They come after the four warps of the producer's warpgroup.
const CONSUMER_WARPS: usize = ROWS / ROWS_OF_WARP;
/// The threads in a block.
pub const THREADS: u32 = 32 * (4 + CONSUMER_WARPS as u32);

/// Attention for heads of `16 * WIDTH` elements.
///
/// Each map sees its tensor as `[column in panel, row, panel, head]`, with the 128-byte swizzle. Its box has all the panels
/// of [`ROWS`] rows, or for `out`, of [`ROWS_OF_WARP`].
///
/// # Safety
///
/// The maps are so, and have the sizes of `problem`. `out` overlaps none of the others. A block has [`THREADS`].
#[kernel(max_threads = THREADS, min_blocks = 1, instances(attention_64 = <4>, attention_128 = <8>))]
pub unsafe fn attention<const WIDTH: usize>(q: TensorMap, k: TensorMap, v: TensorMap, out: TensorMap, problem: Problem)
where
    Sums<WIDTH>: Accumulators<bf16>,
{
    let ring = Ring::new(shared!(Stages<Tile<ROWS, WIDTH>, STAGES>));
    let results = shared!([Tile<ROWS_OF_WARP, WIDTH>; CONSUMER_WARPS]);
    unsafe {
        let warp = warp::index() as usize;
        if warp == 0 && warp::elect() {
            ring.init(CONSUMER_WARPS as u32);
        }
        thread::sync_threads();

        if let Some(consumer) = warp.checked_sub(4) {
            warpgroup::grow_registers::<240>();
            consumer::run(problem, ring, (ROWS_OF_WARP * consumer) as u32, results.at(consumer), &out);
        } else {
            warpgroup::shrink_registers::<24>();
            if warp == 0 && warp::elect() {
                produce(problem, ring, [&q, &k, &v]);
            }
        }
    }
}

/// Loads the tiles in the order in which the consumers take them, as fast as the ring has room.
unsafe fn produce<const WIDTH: usize>(problem: Problem, mut ring: Ring<WIDTH>, [q, k, v]: [&TensorMap; 3]) {
    let mut load = |map: &TensorMap, head: u32, row: u32| unsafe {
        let stage = ring.next_empty();
        tma::load(stage.buffer, map, [0, row as i32, 0, head as i32], stage.full, None);
    };
    // A tile of values is needed one step after its keys.
    let mut values_due = None;
    for job in problem.jobs() {
        load(q, job.head, job.first_query);
        for first_key in job.keys() {
            load(k, job.head, first_key);
            if let Some((head, row)) = values_due.replace((job.head, first_key)) {
                load(v, head, row);
            }
        }
    }
    if let Some((head, row)) = values_due {
        load(v, head, row);
    }
}
