//! Checks the carry chains against `u128`.

use anyhow::Result;
use ptx_example_kernels::add128::{Limbs, add128, sub128};

use crate::inputs;
use crate::machine::{Machine, launch};
use crate::results::check;

pub fn run(machine: &Machine, n: u32) -> Result<String> {
    let (a, b) = inputs::pairs::<4, 8>(n);
    let (mut sums, mut differences) = (vec![[0; 4]; n as usize], vec![[0; 4]; n as usize]);

    // SAFETY: each buffer has `n` elements.
    unsafe {
        launch!(machine, add128<<<n.div_ceil(256), 256>>>([a, b], sums, n))?;
        launch!(machine, sub128<<<n.div_ceil(256), 256>>>([a, b], differences, n))?;
    }

    let [a, b, sums, differences] =
        [a, b, sums, differences].map(|all| all.into_iter().map(number).collect::<Vec<_>>());
    check(&sums, |i| a[i].wrapping_add(b[i]))?;
    check(&differences, |i| a[i].wrapping_sub(b[i]))?;
    let i = sums.len() - 1;
    Ok(format!("{:#x} + {:#x} = {:#x}", a[i], b[i], sums[i]))
}

fn number(limbs: Limbs) -> u128 {
    limbs.iter().rev().fold(0, |high, &limb| high << 32 | u128::from(limb))
}
