//! The host's side of the kernel: its tensors, their maps, the launch, and a reference in f64.

use anyhow::{Result, bail};
use cust::prelude::*;
use fastrand::Rng;
use ptx_bench_attention::{Mask, PANEL, Problem, ROWS, ROWS_OF_WARP, THREADS, attention};
use ptx_launch::{Swizzle, TensorMap, Tiles, launch};
use ptx_runtime::bf16;

use crate::gpu::Gpu;
use crate::tensor;

/// Random queries, keys and values, ready to launch.
pub struct Heads<'a> {
    gpu: &'a Gpu,
    problem: Problem,
    /// The elements in a row.
    size: usize,
    /// Q, K and V, each as `[head][row][column]`.
    pub(super) inputs: [Vec<bf16>; 3],
    /// Those, and then the result.
    tensors: [DeviceBuffer<u16>; 4],
    maps: [TensorMap; 4],
}

impl<'a> Heads<'a> {
    /// Makes the tensors, for heads of this `size`.
    pub fn new(gpu: &'a Gpu, problem: Problem, size: usize) -> Result<Self> {
        let (heads, length, mut rng) = (problem.heads as usize, problem.length as usize, Rng::with_seed(1));
        let inputs = [(); 3].map(|()| tensor::random(&mut rng, heads * length * size));
        let [q, k, v] = inputs.each_ref().map(|input| tensor::upload(input));
        let tensors = [q?, k?, v?, DeviceBuffer::zeroed(heads * length * size)?];
        let map = |index: usize, rows: usize| {
            let tile = [PANEL, rows, size / PANEL, 1].map(|side| side as u32);
            let tiles = Tiles::new([PANEL, length, size / PANEL, heads], tile).strides([1, size, PANEL, length * size]);
            tiles.swizzle(Swizzle::Bytes128).map(&gpu.stream, &tensors[index])
        };
        let maps = [map(0, ROWS)?, map(1, ROWS)?, map(2, ROWS)?, map(3, ROWS_OF_WARP)?];
        Ok(Self { gpu, problem, size, inputs, tensors, maps })
    }

    /// Puts our kernel on the stream, with at most one block for each of so many `multiprocessors`.
    pub fn launch(&self, module: &Module, multiprocessors: u32) -> Result<()> {
        let ([q, k, v, out], stream, problem) = (&self.maps, &self.gpu.stream, self.problem);
        let blocks = problem.blocks(multiprocessors);
        // SAFETY: the maps are of four live buffers, with the kernel's boxes.
        Ok(unsafe {
            match self.size {
                64 => launch!(module, stream, attention::<4> as attention_64[blocks, THREADS](q, k, v, out, problem)),
                128 => launch!(module, stream, attention::<8> as attention_128[blocks, THREADS](q, k, v, out, problem)),
                size => bail!("there is no kernel for heads of size {size}"),
            }
        }?)
    }

    /// What such a launch gives.
    pub fn result(&self, module: &Module, multiprocessors: u32) -> Result<Vec<bf16>> {
        tensor::written(&self.tensors[3], &self.gpu.stream, || self.launch(module, multiprocessors))
    }

    /// The error of each result in each of these rows, which are counted through all heads, relative to the row's norm.
    pub fn errors<const N: usize>(&self, results: [&[bf16]; N], rows: impl Iterator<Item = usize>) -> Vec<[f64; N]> {
        let in_row = |row: usize| {
            let exact = self.exact(row);
            let norm = |of: &dyn Fn(usize) -> f64| (0..self.size).map(|column| of(column).powi(2)).sum::<f64>().sqrt();
            results.map(|result| norm(&|i| result[row * self.size + i].to_f64() - exact[i]) / norm(&|i| exact[i]))
        };
        rows.map(in_row).collect()
    }

    /// One row of the result, by the definition.
    fn exact(&self, row: usize) -> Vec<f64> {
        let numbers = |input: usize, row: usize| {
            self.inputs[input][row * self.size..][..self.size].iter().map(|number| f64::from(number.to_f32()))
        };
        let length = self.problem.length as usize;
        let first = row / length * length;
        let keys = first..if self.problem.mask == Mask::Causal { row + 1 } else { first + length };
        let score = |key| numbers(0, row).zip(numbers(1, key)).map(|(q, k)| q * k).sum::<f64>();
        let scores: Vec<_> = keys.clone().map(|key| score(key) * f64::from(self.problem.scale)).collect();
        let peak = scores.iter().copied().fold(f64::MIN, f64::max);
        let total: f64 = scores.iter().map(|score| (score - peak).exp()).sum();
        let mut sums = vec![0.0; self.size];
        for (key, score) in keys.zip(scores) {
            let weight = (score - peak).exp() / total;
            sums.iter_mut().zip(numbers(2, key)).for_each(|(sum, value)| *sum += weight * value);
        }
        sums
    }
}
