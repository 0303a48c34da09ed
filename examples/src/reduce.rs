//! Checks the block reduction against an iterator's sum.

use anyhow::Result;
use ptx_example_kernels::reduce::{THREADS, reduce};

use crate::inputs;
use crate::machine::{Machine, launch};
use crate::results::check;

pub fn run(machine: &Machine, n: u32) -> Result<String> {
    let values = inputs::words::<1>(n).into_flattened();
    let blocks: Vec<&[u32]> = values.chunks(THREADS as usize).collect();
    let mut sums = vec![0; blocks.len()];

    // SAFETY: the blocks have `THREADS` threads, `values` has `n` elements, and `sums` one for each block.
    unsafe { launch!(machine, reduce<<<n.div_ceil(THREADS), THREADS>>>([values], sums, n))? };

    check(&sums, |block| blocks[block].iter().fold(0, |sum: u32, &value| sum.wrapping_add(value)))?;
    Ok(format!("the first {THREADS} values add up to {:#x}", sums[0]))
}
