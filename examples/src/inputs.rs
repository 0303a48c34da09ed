//! Seeded inputs, rich in the values that break arithmetic.

use std::array;

const EDGES: [u32; 7] = [0, 1, 2, 0x7fff_ffff, 0x8000_0000, 0xffff_fffe, 0xffff_ffff];

/// `count` groups of `N` words. The first go through the combinations of edge values; the rest mix edge values with
/// random ones of every length.
pub fn words<const N: usize>(count: u32) -> Vec<[u32; N]> {
    let mut random = fastrand::Rng::with_seed(N as u64);
    let combinations = EDGES.len().saturating_pow(N as u32).min(count as usize / 4);
    let group = |mut index: usize| {
        let is_combination = index < combinations;
        array::from_fn(|_| match random.u8(..4) {
            _ if is_combination => {
                let edge = EDGES[index % EDGES.len()];
                index /= EDGES.len();
                edge
            }
            0 => EDGES[random.usize(..EDGES.len())],
            1 => random.u32(..) >> random.u32(..32),
            _ => random.u32(..),
        })
    };
    (0..count as usize).map(group).collect()
}

/// The same, with each group split into two numbers of `N` limbs. `BOTH` is `2 * N`.
pub fn pairs<const N: usize, const BOTH: usize>(count: u32) -> (Vec<[u32; N]>, Vec<[u32; N]>) {
    words::<BOTH>(count)
        .iter()
        .map(|both| (array::from_fn(|i| both[2 * i]), array::from_fn(|i| both[2 * i + 1])))
        .unzip()
}
