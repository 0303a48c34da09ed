//! C = A × Bᵀ in bf16 with f32 sums, for Hopper. The matrices are row-major, and may have any size that TMA takes.
//!
//! Each block stays on its multiprocessor and works through tiles of 128 × 256. One thread is the producer: it keeps a
//! ring in shared memory full of slices of A and B. Two warpgroups consume them, 64 rows each, and store a finished tile
//! while they multiply the next. The two blocks of a cluster have the same columns, so each loads half of B for both.

#![no_std]

mod output;
mod tiles;

use core::mem;

use ptx_runtime::pipeline::{self, Stages};
use ptx_runtime::tma::{self, TensorMap};
use ptx_runtime::wgmma::{self, Descriptor, Swizzle};
use ptx_runtime::{SharedPtr, bf16, cluster, kernel, shared, warp, warpgroup};

use output::{Output, QUARTERS, Sums};
pub use tiles::Size;
use tiles::{CLUSTER, TILE_K, TILE_M, TILE_N};

/// The warps that multiply, 16 rows each. They come after the four of the producer's warpgroup.
const CONSUMER_WARPS: usize = TILE_M / 16;
const STAGES: usize = 4;

/// The threads in a block.
pub const THREADS: u32 = 32 * (4 + CONSUMER_WARPS as u32);
/// The columns and rows of the box in the maps of A, B and C. Each map has the 128-byte swizzle.
pub const BOXES: [[usize; 2]; 3] = [[TILE_K, TILE_M], [TILE_K, TILE_N / CLUSTER], output::BOX];

/// One step's rows of A, and then of B. The swizzle repeats every 1,024 bytes.
#[repr(C, align(1024))]
struct Slices([[bf16; TILE_K]; TILE_M + TILE_N]);

type Ring = pipeline::Ring<Slices, STAGES>;
type Stage = pipeline::Stage<Slices>;

/// Multiplies A of `m` × `k` and B of `n` × `k`, to give C of `m` × `n`.
///
/// # Safety
///
/// The maps have those sizes and [`BOXES`], and C overlaps neither of the others. A block has [`THREADS`].
#[kernel(max_threads = THREADS, min_blocks = 1, cluster = (CLUSTER as u32, 1, 1))]
pub unsafe fn gemm(a: TensorMap, b: TensorMap, c: TensorMap, size: Size) {
    let ring = Ring::new(shared!(Stages<Slices, STAGES>));
    let buffers = shared!([output::Buffers; CONSUMER_WARPS]);
    unsafe {
        let warp = warp::index() as usize;
        if warp == 0 && warp::elect() {
            for map in [&a, &b, &c] {
                tma::prefetch_map(map);
            }
            // A load of B writes to both blocks, so a stage is empty when the consumers of both are done with it.
            ring.init((CLUSTER * CONSUMER_WARPS) as u32);
        }
        cluster::arrive_relaxed();
        cluster::wait();

        if let Some(consumer) = warp.checked_sub(4) {
            warpgroup::grow_registers::<232>();
            consume(ring, Output::new(&c, buffers.at(consumer), consumer), consumer / 4, size);
        } else {
            warpgroup::shrink_registers::<40>();
            if warp == 0 && warp::elect() {
                produce(ring, &a, &b, size);
            }
            warp::sync_warp(u32::MAX);
        }

        // Neither block may exit while the other can still arrive at its barriers.
        cluster::arrive_relaxed();
        cluster::wait();
    }
}

/// Loads the slices of A and B for each of this block's tiles, as fast as the ring has room.
unsafe fn produce(mut ring: Ring, a: &TensorMap, b: &TensorMap, size: Size) {
    const BOTH_BLOCKS: u16 = 0b11;
    let our_half = cluster::rank() as usize * TILE_N / CLUSTER;
    for (count, tile) in size.tiles().enumerate() {
        let [row, column] = tile.corner();
        for step in 0..size.steps() {
            // Every other tile runs backwards along k, to start with the slices that are still in L2.
            let k = TILE_K as u32 * if count % 2 == 0 { step } else { size.steps() - 1 - step };
            unsafe {
                let stage = ring.next_empty();
                tma::load(row_of(&stage, 0), a, [k as i32, row as i32], stage.full, None);
                let at = [k as i32, (column + our_half) as i32];
                tma::load_multicast(row_of(&stage, TILE_M + our_half), b, at, stage.full, BOTH_BLOCKS, None);
            }
        }
    }
}

/// Multiplies the upper or lower `half` of each of this block's tiles. A whole warpgroup calls it.
unsafe fn consume(mut ring: Ring, mut output: Output<'_>, half: usize, size: Size) {
    let mut sums: Sums = [[0.0; _]; _];
    unsafe {
        for tile in size.tiles() {
            let mut in_use = multiply(&mut sums, &mut ring, half, false);
            let mut step = || {
                let before = mem::replace(&mut in_use, multiply(&mut sums, &mut ring, half, true));
                wgmma::wait::<1>(&mut sums);
                release(before);
            };
            // The tile before this one goes out while the tensor cores are busy with the first steps.
            for quarter in 0..QUARTERS {
                if (1..size.steps()).contains(&(quarter as u32)) {
                    step();
                }
                output.store(quarter);
            }
            (QUARTERS as u32..size.steps()).for_each(|_| step());
            wgmma::wait::<0>(&mut sums);
            release(in_use);
            output.accept(tile, &sums);
        }
        (0..QUARTERS).for_each(|quarter| output.store(quarter));
        tma::wait_read::<0>();
    }
}

/// Starts the products of the next stage, which stay in flight.
unsafe fn multiply(sums: &mut Sums, ring: &mut Ring, half: usize, accumulate: bool) -> Stage {
    unsafe {
        let stage = ring.next_full();
        let [a, b] = [64 * half, TILE_M].map(|row| Descriptor::swizzled(row_of(&stage, row), Swizzle::Bytes128));
        wgmma::fence(sums);
        for k in (0..TILE_K).step_by(16) {
            wgmma::mma_async(sums, a.add(k), b.add(k), accumulate || k > 0);
        }
        wgmma::commit();
        stage
    }
}

/// Tells both producers that this warp is done with a stage.
unsafe fn release(stage: Stage) {
    let block = warp::lane_id();
    if block < CLUSTER as u32 {
        unsafe { stage.release_to(block) };
    }
}

fn row_of(stage: &Stage, row: usize) -> SharedPtr<bf16> {
    stage.buffer.cast().add(row * TILE_K)
}
