//! Checks the binary search against `u32::leading_zeros`.

use anyhow::Result;
use ptx_example_kernels::clz::clz;

use crate::inputs;
use crate::machine::{Machine, launch};
use crate::results::check;

pub fn run(machine: &Machine, n: u32) -> Result<String> {
    let x = inputs::words::<1>(n).into_flattened();
    let mut out = vec![0; n as usize];

    // SAFETY: each buffer has `n` elements.
    unsafe { launch!(machine, clz<<<n.div_ceil(256), 256>>>([x], out, n))? };

    check(&out, |i| x[i].leading_zeros())?;
    let i = out.len() - 1;
    Ok(format!("{:#010x} has {} leading zeros", x[i], out[i]))
}
