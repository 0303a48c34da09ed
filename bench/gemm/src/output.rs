//! Storing finished tiles, without holding up the tensor cores.
//!
//! A warp rounds its 16 rows to bf16 in spare registers, which frees the accumulators at once. Between the products of the
//! next tile, it sends them through shared memory to TMA, a quarter at a time. No warp waits for another.

use ptx_runtime::tma::{self, TensorMap};
use ptx_runtime::{SharedPtr, bf16, mma, ptx, warp};

use crate::tiles::Tile;
use crate::{CONSUMER_WARPS, TILE_N};

/// The columns and rows of one store.
pub const BOX: [usize; 2] = [64, 16];

type Buffer = [[bf16; BOX[0]]; BOX[1]];

/// Two buffers for each warp, so that it can fill one while TMA reads the other.
#[repr(C, align(1024))]
pub struct Memory([[Buffer; 2]; CONSUMER_WARPS]);

/// One warp's rows of the tile before the one in work.
pub struct Output {
    map: *const TensorMap,
    buffers: SharedPtr<[Buffer; 2]>,
    /// The warp's first row within a tile.
    first_row: usize,
    tile: Option<Tile>,
    /// Pairs of bf16, in the accumulators' order: each four are the thread's part of a 16 × 16 square.
    pairs: [u32; TILE_N / 4],
}

impl Output {
    #[inline(always)]
    pub fn new(map: *const TensorMap, memory: SharedPtr<Memory>, consumer: usize) -> Self {
        Self { map, buffers: memory.cast().add(consumer), first_row: consumer * BOX[1], tile: None, pairs: [0; _] }
    }

    /// Takes over a finished tile, in place of one whose quarters have all been stored.
    #[inline(always)]
    pub fn accept(&mut self, tile: Tile, sums: &[f32; TILE_N / 2]) {
        ptx! { for i in 0..64 { cvt.rn.bf16x2.f32 self.pairs[i], sums[2 * i + 1], sums[2 * i]; } }
        self.tile = Some(tile);
    }

    /// Starts storing a quarter of the tile, if there is one. The whole warp calls it, for each quarter in turn.
    ///
    /// `pairs` stays in registers only if `quarter` is a constant.
    #[inline(always)]
    pub unsafe fn store(&self, quarter: usize) {
        let Some(tile) = self.tile else { return };
        let (buffer, lane) = (self.buffers.at(quarter % 2), warp::lane_id() as usize);
        let (squares, _) = self.pairs.as_chunks::<4>();
        unsafe {
            // The store before last used this buffer.
            tma::wait_read::<1>();
            warp::sync_warp(u32::MAX);
            for square in 0..4 {
                // Each lane gives half a row of the square. The swizzle moves such a piece by its row's low bits.
                let (row, piece) = (lane % 16, 2 * square + lane / 16);
                mma::stmatrix(buffer.at(row).at(8 * (piece ^ (row % 8))), squares[4 * quarter + square]);
            }
            tma::fence_shared();
            warp::sync_warp(u32::MAX);
            if warp::elect() {
                let [row, column] = tile.corner();
                tma::store(self.map, [(column + quarter * BOX[0]) as i32, (row + self.first_row) as i32], buffer, None);
                tma::commit();
            }
        }
    }
}
