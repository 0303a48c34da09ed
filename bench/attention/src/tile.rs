//! Tiles in shared memory.

use ptx_runtime::wgmma::{Descriptor, Swizzle};
use ptx_runtime::{SharedPtr, bf16, pipeline, warp};

/// The queries of one job, and the keys and values of one step.
pub const ROWS: usize = 128;
/// The queries of one warp.
pub const ROWS_OF_WARP: usize = 16;
/// The columns of a panel: 128 bytes, the longest row that can be swizzled.
pub const PANEL: usize = 64;
/// As many tiles as fit in shared memory beside the results.
pub const STAGES: usize = 6;

/// Queries, keys and values have one shape, so they share a ring.
pub type Ring<const WIDTH: usize> = pipeline::Ring<Tile<ROWS, WIDTH>, STAGES>;
pub type Stage<const WIDTH: usize> = pipeline::Stage<Tile<ROWS, WIDTH>>;

/// Room for `HEIGHT` rows of `16 * WIDTH` elements. They lie as swizzled panels, one after the other.
#[repr(C, align(1024))]
pub struct Tile<const HEIGHT: usize, const WIDTH: usize>([[[bf16; 16]; WIDTH]; HEIGHT]);

impl<const HEIGHT: usize, const WIDTH: usize> Tile<HEIGHT, WIDTH> {
    /// The matrix that has this corner, for `wgmma`.
    pub fn matrix(tile: SharedPtr<Self>, row: usize, column: usize) -> Descriptor<bf16> {
        Descriptor::swizzled(tile.cast(), Swizzle::Bytes128).add(Self::offset(row, column))
    }

    /// This lane's part in an `ldmatrix` or `stmatrix` of the 16 × 16 square that has this corner.
    pub fn square(tile: SharedPtr<Self>, row: usize, column: usize) -> SharedPtr<bf16> {
        let lane = warp::lane_id() as usize;
        Swizzle::Bytes128.locate(tile.cast().add(Self::offset(row + lane % 16, column + lane / 16 * 8)))
    }

    fn offset(row: usize, column: usize) -> usize {
        (column / PANEL * HEIGHT + row) * PANEL + column % PANEL
    }
}
