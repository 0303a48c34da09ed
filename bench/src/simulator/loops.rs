// What one thread does in each of the simulator's benchmarks. This file is built both natively and for the GPU.

/// The words that the threads read.
pub const WORDS: usize = 1 << 16;

/// Integer arithmetic.
#[inline(always)]
pub fn hash(index: u32, words: &[u32; WORDS]) -> u32 {
    (0..2000).fold(words[index as usize % WORDS], |state, round| {
        let mixed = (state ^ state >> 15).wrapping_mul(0x2c1b_3c6d).wrapping_add(round);
        mixed.rotate_left(13) ^ index
    })
}

/// Float arithmetic, in a loop whose length differs from lane to lane.
#[inline(always)]
pub fn mandelbrot(index: u32, _: &[u32; WORDS]) -> u32 {
    let (re, im) = ((index % 256) as f32 / 100.0 - 2.0, (index / 256 % 64) as f32 / 64.0);
    let (mut x, mut y, mut steps) = (0.0_f32, 0.0_f32, 0);
    while steps < 2000 && x * x + y * y < 4.0 {
        (x, y, steps) = (x * x - y * y + re, 2.0 * x * y + im, steps + 1);
    }
    steps
}

/// An element of a product of float matrices: two loads for each two operations.
#[inline(always)]
pub fn dot(index: u32, words: &[u32; WORDS]) -> u32 {
    let (row, column) = (index as usize / 256 % 256, index as usize % 256);
    (0..256)
        .map(|k| f32::from_bits(words[row * 256 + k]) * f32::from_bits(words[k * 256 + column]))
        .sum::<f32>()
        .to_bits()
}

/// Almost nothing, so that starting the threads is most of the work.
#[inline(always)]
pub fn scale(index: u32, words: &[u32; WORDS]) -> u32 {
    (f32::from_bits(words[index as usize % WORDS]) * 3.0 + 1.0).to_bits()
}
