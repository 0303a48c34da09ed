//! C = A × Bᵀ in bf16 with f32 sums, for Hopper. The matrices are row-major, and may have any size that TMA takes.
//!
//! Each block stays on its multiprocessor and works through tiles of 128 × 256. One thread is the producer: it keeps a
//! ring in shared memory full of slices of A and B. Two warpgroups consume them, 64 rows each, and store a finished tile
//! while they multiply the next. The two blocks of a cluster have the same columns, so each loads half of B for both.

#![no_std]

mod output;
mod ring;
mod tiles;

use core::mem::offset_of;

use ptx_runtime::tma::{self, TensorMap};
use ptx_runtime::wgmma::{self, Descriptor, Swizzle};
use ptx_runtime::{cluster, dynamic_shared, kernel, thread, unroll, warp, warpgroup};

use output::Output;
use ring::Ring;
pub use tiles::Size;

/// The rows of C in a block's tile.
const TILE_M: usize = 128;
/// Its columns.
const TILE_N: usize = 256;
/// How far along k one stage of the ring goes: 128 bytes, the longest row that can be swizzled.
const TILE_K: usize = 64;
/// The warps that multiply, 16 rows each. They come after the four of the producer's warpgroup.
const CONSUMER_WARPS: usize = TILE_M / 16;

/// The blocks in a cluster.
pub const CLUSTER: usize = 2;
/// The threads in a block.
pub const THREADS: usize = 32 * (4 + CONSUMER_WARPS);
/// The dynamic shared memory that a block needs.
pub const SHARED_BYTES: usize = size_of::<Shared>();
/// The columns and rows of the box in the maps of A, B and C. Each map has the 128-byte swizzle.
pub const BOXES: [[usize; 2]; 3] = [[TILE_K, TILE_M], [TILE_K, TILE_N / CLUSTER], output::BOX];

#[repr(C)]
struct Shared {
    output: output::Memory,
    ring: ring::Memory,
}

/// Multiplies the matrices that `maps` describe: A of `m` × `k`, B of `n` × `k`, and C of `m` × `n`.
///
/// # Safety
///
/// The three maps are in global memory, have those sizes and [`BOXES`], and don't change while the kernel runs. The launch
/// has [`THREADS`] and [`SHARED_BYTES`] for each block.
#[kernel(max_threads = 384, min_blocks = 1, cluster = (2, 1, 1))]
pub unsafe fn gemm(maps: *const TensorMap, m: u32, n: u32, k: u32) {
    let size = Size { m, n, k };
    let shared = dynamic_shared::<Shared>();
    let ring = Ring::new(shared.byte_add(offset_of!(Shared, ring)).cast());
    unsafe {
        let [a, b, c] = [maps, maps.add(1), maps.add(2)];
        // The shuffle shows ptxas that the whole warp has one index, so descriptors can stay in uniform registers.
        let (warp_index, _) = warp::warp_shuffle_idx(u32::MAX, thread::thread_idx_x() / 32, 0, 32);
        if warp_index == 0 && warp::elect() {
            // This thread is the producer.
            for map in [a, b] {
                tma::acquire_map(map);
                tma::prefetch_map(map);
            }
            ring.init();
        }
        cluster::arrive_relaxed();
        cluster::wait();

        if let Some(consumer) = (warp_index as usize).checked_sub(4) {
            // The same lane will store the warp's rows.
            if warp::elect() {
                tma::acquire_map(c);
                tma::prefetch_map(c);
            }
            warp::sync_warp(u32::MAX);
            warpgroup::grow_registers::<232>();
            consume(ring, Output::new(c, shared.cast(), consumer), consumer / 4, size);
        } else {
            warpgroup::shrink_registers::<40>();
            if warp_index == 0 && warp::elect() {
                produce(ring, a, b, size);
            }
            warp::sync_warp(u32::MAX);
        }

        // Neither block may exit while the other can still arrive at its barriers.
        cluster::arrive_relaxed();
        cluster::wait();
    }
}

/// Loads the slices of A and B for each of this block's tiles, as fast as the ring has room.
#[inline(always)]
unsafe fn produce(mut ring: Ring, a: *const TensorMap, b: *const TensorMap, size: Size) {
    const BOTH_BLOCKS: u16 = 0b11;
    let our_half = cluster::rank() as usize * TILE_N / CLUSTER;
    for (count, tile) in size.tiles().enumerate() {
        let [row, column] = tile.corner();
        for step in 0..size.steps() {
            // Every other tile runs backwards along k, to start with the slices that are still in L2.
            let k = TILE_K as u32 * if count % 2 == 0 { step } else { size.steps() - 1 - step };
            unsafe {
                let stage = ring.next_empty();
                tma::load(stage.a, a, [k as i32, row as i32], stage.full, None);
                let at = [k as i32, (column + our_half) as i32];
                tma::load_multicast(stage.b.at(our_half), b, at, stage.full, BOTH_BLOCKS, None);
            }
        }
    }
}

/// Multiplies the upper or lower `half` of each of this block's tiles. A whole warpgroup calls it.
#[inline(always)]
unsafe fn consume(mut ring: Ring, mut output: Output, half: usize, size: Size) {
    let mut sums = [0.0; TILE_N / 2];
    unsafe {
        for tile in size.tiles() {
            // The tile before this one goes out while the tensor cores are busy with the first steps.
            unroll::<4>(
                #[inline(always)]
                |step| {
                    if step < size.steps() as usize {
                        multiply(&mut sums, &mut ring, half, step == 0);
                    }
                    output.store(step);
                },
            );
            for _ in 4..size.steps() {
                multiply(&mut sums, &mut ring, half, false);
            }
            wgmma::wait::<0>(&mut sums);
            ring.release(1);
            output.accept(tile, &sums);
        }
        unroll::<4>(
            #[inline(always)]
            |quarter| output.store(quarter),
        );
        tma::wait_read::<0>();
    }
}

/// Starts the products of the next stage, which stay in flight. Frees the stage before it, unless this is a tile's first.
#[inline(always)]
unsafe fn multiply(sums: &mut [f32; TILE_N / 2], ring: &mut Ring, half: usize, is_first: bool) {
    unsafe {
        let stage = ring.next_full();
        let a = Descriptor::swizzled(stage.a.at(64 * half).at(0), Swizzle::Bytes128);
        let b = Descriptor::swizzled(stage.b.at(0).at(0), Swizzle::Bytes128);
        wgmma::fence(sums);
        unroll::<{ TILE_K / 16 }>(|k| wgmma::mma_async(sums, a.add(16 * k), b.add(16 * k), !is_first || k > 0));
        wgmma::commit();
        if !is_first {
            wgmma::wait::<1>(sums);
            ring.release(2);
        }
    }
}
