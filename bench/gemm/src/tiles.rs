//! Which tiles a block computes, and in what order.

use bytemuck::NoUninit;
use ptx_runtime::cluster;

/// The rows of C in a block's tile.
pub const TILE_M: usize = 128;
/// Its columns.
pub const TILE_N: usize = 256;
/// How far along k one stage of the ring goes: 128 bytes, the longest row that can be swizzled.
pub const TILE_K: usize = 64;
/// The blocks in a cluster.
pub const CLUSTER: usize = 2;

/// A cluster computes a patch of C, which is its blocks' tiles one above the other.
const PATCH_ROWS: u32 = (CLUSTER * TILE_M) as u32;
/// Patches are numbered down the columns of a band this many high. Those in work at one time then make about a square,
/// which needs the fewest rows of A and B in L2.
const BAND: u32 = 8;

/// The size of the product: C is `m` × `n`, and each of its elements is a sum of `k` terms. None is zero.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
#[allow(missing_docs)]
pub struct Size {
    pub m: u32,
    pub n: u32,
    pub k: u32,
}

/// This block's part of a patch. The last tiles may overhang C: there TMA loads zeros, and stores nothing.
#[derive(Clone, Copy)]
pub struct Tile {
    size: Size,
    patch: u32,
}

impl Tile {
    /// Its first row and column. This takes divisions, which a consumer must leave until the tensor cores are busy.
    pub fn corner(self) -> [usize; 2] {
        let [row, column] = self.size.place(self.patch);
        [(row * PATCH_ROWS) as usize + cluster::rank() as usize * TILE_M, column as usize * TILE_N]
    }
}

impl Size {
    /// How many blocks to launch: the fewest that take no more rounds than all `multiprocessors` would.
    pub fn blocks(self, multiprocessors: u32) -> u32 {
        let [down, across] = self.patches();
        let rounds = (down * across).div_ceil(multiprocessors / CLUSTER as u32);
        (down * across).div_ceil(rounds) * CLUSTER as u32
    }

    /// How many stages one tile takes.
    pub(crate) fn steps(self) -> u32 {
        self.k.div_ceil(TILE_K as u32)
    }

    /// This block's tiles.
    pub(crate) fn tiles(self) -> impl Iterator<Item = Tile> {
        let ([first, ..], [clusters, ..], [down, across]) = (cluster::index(), cluster::count(), self.patches());
        (first..down * across).step_by(clusters as usize).map(move |patch| Tile { size: self, patch })
    }

    /// How many patches there are, down and across.
    fn patches(self) -> [u32; 2] {
        [self.m.div_ceil(PATCH_ROWS), self.n.div_ceil(TILE_N as u32)]
    }

    /// Where a patch is. Every other band runs from right to left, to start on the columns that the last one ended on.
    fn place(self, number: u32) -> [u32; 2] {
        let [down, across] = self.patches();
        let (band, number) = (number / (BAND * across), number % (BAND * across));
        let height = (down - band * BAND).min(BAND);
        let (row, column) = (number % height, number / height);
        [band * BAND + row, if band % 2 == 0 { column } else { across - 1 - column }]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_patch_comes_once() {
        for (down, across) in [(1, 1), (8, 3), (9, 4), (21, 5)] {
            let size = Size { m: 256 * down - 100, n: 256 * across - 8, k: 8 };
            let mut seen = [[0; 5]; 21];
            for [row, column] in (0..down * across).map(|number| size.place(number)) {
                seen[row as usize][column as usize] += 1;
            }
            assert!(seen[..down as usize].iter().all(|row| row[..across as usize].iter().all(|&times| times == 1)));
        }
    }
}
