//! Checks `mad.wide.u32` against 64-bit arithmetic.

use anyhow::Result;
use ptx_example_kernels::mad_wide::mad_wide;

use crate::inputs;
use crate::machine::{Machine, launch};
use crate::results::check;

pub fn run(machine: &Machine, n: u32) -> Result<String> {
    let words = inputs::words::<4>(n);
    let a: Vec<u32> = words.iter().map(|words| words[0]).collect();
    let b: Vec<u32> = words.iter().map(|words| words[1]).collect();
    let c: Vec<u64> = words.iter().map(|words| u64::from(words[2]) << 32 | u64::from(words[3])).collect();
    let mut out = vec![0; n as usize];

    // SAFETY: each buffer has `n` elements.
    unsafe { launch!(machine, mad_wide<<<n.div_ceil(256), 256>>>([a, b, c], out, n))? };

    check(&out, |i| (u64::from(a[i]) * u64::from(b[i])).wrapping_add(c[i]))?;
    let i = out.len() - 1;
    Ok(format!("{:#x} * {:#x} + {:#x} = {:#x}", a[i], b[i], c[i], out[i]))
}
