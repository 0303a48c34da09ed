//! Storing finished tiles, without holding up the tensor cores.
//!
//! A warp rounds its 16 rows to bf16 in spare registers, which frees the accumulators at once. Between the products of the
//! next tile, it sends them through shared memory to TMA, a quarter at a time. No warp waits for another.

use core::array;

use ptx_runtime::tma::{self, TensorMap};
use ptx_runtime::wgmma::Swizzle;
use ptx_runtime::{SharedPtr, bf16, float, mma, warp};

use crate::tiles::{TILE_N, Tile};

/// The columns and rows of one store.
pub const BOX: [usize; 2] = [64, 16];
pub const QUARTERS: usize = TILE_N / BOX[0];

/// A thread's part of each 16 × 16 square in its warp's rows.
pub type Sums = [[f32; 8]; TILE_N / 16];

type Buffer = [[bf16; BOX[0]]; BOX[1]];

/// A warp has two, so that it can fill one while TMA reads the other.
#[repr(C, align(1024))]
pub struct Buffers([Buffer; 2]);

/// One warp's rows of the tile before the one in work.
pub struct Output<'a> {
    map: &'a TensorMap,
    buffers: SharedPtr<[Buffer; 2]>,
    /// The warp's first row within a tile.
    first_row: usize,
    tile: Option<Tile>,
    /// Its [`Sums`], in pairs of bf16.
    squares: [[u32; 4]; TILE_N / 16],
}

impl<'a> Output<'a> {
    pub fn new(map: &'a TensorMap, buffers: SharedPtr<Buffers>, consumer: usize) -> Self {
        Self { map, buffers: buffers.cast(), first_row: consumer * BOX[1], tile: None, squares: [[0; _]; _] }
    }

    /// Takes over a finished tile, in place of one whose quarters have all been stored.
    pub fn accept(&mut self, tile: Tile, sums: &Sums) {
        let narrow = |pair: [f32; 2]| bytemuck::cast(float::narrow_pair::<bf16>(pair));
        self.squares = sums.each_ref().map(|square| array::from_fn(|i| narrow([square[2 * i], square[2 * i + 1]])));
        self.tile = Some(tile);
    }

    /// Starts storing a quarter of the tile, if there is one. The whole warp calls it, for each quarter in turn.
    pub unsafe fn store(&self, quarter: usize) {
        let Some(tile) = self.tile else { return };
        let (buffer, lane) = (self.buffers.at(quarter % 2), warp::lane_id() as usize);
        unsafe {
            // The store before last used this buffer.
            tma::wait_read::<1>();
            warp::sync_warp(u32::MAX);
            for square in 0..4 {
                // Each lane gives half a row of the square.
                let half_row = buffer.at(lane % 16).at(16 * square + lane / 16 * 8);
                mma::stmatrix(Swizzle::Bytes128.locate(half_row), self.squares[4 * quarter + square]);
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
