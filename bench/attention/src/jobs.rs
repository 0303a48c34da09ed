//! Which queries a block answers, and in what order.

use bytemuck::NoUninit;
use ptx_runtime::thread;

use crate::tile::ROWS;

const TILE: u32 = ROWS as u32;

/// What to compute.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Problem {
    /// The heads in the whole batch.
    pub heads: u32,
    /// How many queries each has, and as many keys and values.
    pub length: u32,
    /// What the scores are multiplied by. It is above zero.
    pub scale: f32,
    /// Which keys a query sees.
    pub mask: Mask,
}

/// Which keys a query sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit)]
#[repr(u32)]
pub enum Mask {
    /// All of them.
    None,
    /// Those up to its own place.
    Causal,
}

/// One tile of a head's queries.
#[derive(Clone, Copy, Debug)]
pub struct Job {
    pub head: u32,
    pub first_query: u32,
    /// How many tiles of keys they see.
    pub steps: u32,
}

impl Job {
    /// Where each tile of keys starts. The last comes first, so that only the first step needs a mask.
    pub fn keys(self) -> impl Iterator<Item = u32> {
        (0..self.steps).rev().map(|step| step * TILE)
    }
}

impl Problem {
    /// How many blocks to launch.
    pub fn blocks(self, multiprocessors: u32) -> u32 {
        (self.heads * self.tiles()).min(multiprocessors)
    }

    /// This block's jobs.
    pub(crate) fn jobs(self) -> impl Iterator<Item = Job> {
        self.jobs_of(thread::block_idx_x(), thread::grid_dim_x())
    }

    /// How many of the keys in a job's first step the query in `row` of its tile sees.
    pub(crate) fn keys_seen(self, job: Job, row: u32) -> u32 {
        match self.mask {
            Mask::None => self.length - (job.steps - 1) * TILE,
            Mask::Causal => row + 1,
        }
    }

    /// The blocks work on neighbouring jobs, so that only a few heads' keys and values need to be in L2.
    fn jobs_of(self, block: u32, blocks: u32) -> impl Iterator<Item = Job> {
        let count = self.heads * self.tiles();
        // Causal jobs differ in length, but a long one and the short one after it always have the same sum.
        let in_pairs = self.mask == Mask::Causal && count > blocks;
        let number =
            move |turn| if in_pairs { 2 * (turn / 2 * blocks + block) + turn % 2 } else { turn * blocks + block };
        (0..).map(number).take_while(move |&number| number < count).map(move |number| self.job(number))
    }

    /// A head's tiles are numbered from both ends in turn.
    fn job(self, number: u32) -> Job {
        let (head, place) = (number / self.tiles(), number % self.tiles());
        let tile = if place % 2 == 0 { self.tiles() - 1 - place / 2 } else { place / 2 };
        Job { head, first_query: tile * TILE, steps: if self.mask == Mask::Causal { tile + 1 } else { self.tiles() } }
    }

    fn tiles(self) -> u32 {
        self.length.div_ceil(TILE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tile_of_queries_comes_once() {
        for (tiles, blocks, mask) in
            [(1, 3, Mask::None), (5, 4, Mask::None), (5, 4, Mask::Causal), (4, 11, Mask::Causal)]
        {
            let problem = Problem { heads: 3, length: tiles * TILE - 5, scale: 1.0, mask };
            let mut seen = [[0; 5]; 3];
            for job in (0..blocks).flat_map(|block| problem.jobs_of(block, blocks)) {
                seen[job.head as usize][(job.first_query / TILE) as usize] += 1;
            }
            assert!(seen.iter().all(|head| head[..tiles as usize].iter().all(|&times| times == 1)), "{seen:?}");
        }
    }
}
