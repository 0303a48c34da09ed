//! The host's side of the kernel: its matrices, their tensor maps, and the launch.

use anyhow::{Result, ensure};
use cust::prelude::*;
use fastrand::Rng;
use ptx_bench_gemm::{BOXES, Size, THREADS, gemm};
use ptx_launch::{Swizzle, TensorMap, Tiles, launch};
use ptx_runtime::bf16;

use crate::gpu::Gpu;
use crate::tensor;

/// How many elements of a result are compared with sums in f64.
const SAMPLES: usize = 20_000;

/// C = A × Bᵀ on random matrices, ready to launch.
pub struct Product<'a> {
    gpu: &'a Gpu,
    factors: [Vec<bf16>; 2],
    maps: [TensorMap; 3],
    pub(super) size: Size,
    /// A, B and C.
    pub(super) matrices: [DeviceBuffer<u16>; 3],
}

impl<'a> Product<'a> {
    /// Makes the matrices. TMA needs `n` and `k` to be multiples of 8.
    pub fn new(gpu: &'a Gpu, size: Size) -> Result<Self> {
        let [m, n, k] = [size.m, size.n, size.k].map(|side| side as usize);
        let mut rng = Rng::with_seed(1);
        let factors = [m * k, n * k].map(|len| tensor::random(&mut rng, len));
        let matrices = [tensor::upload(&factors[0])?, tensor::upload(&factors[1])?, DeviceBuffer::zeroed(m * n)?];
        let map = |index: usize, shape: [usize; 2]| {
            let tiles = Tiles::new(shape, BOXES[index].map(|side| side as u32));
            tiles.swizzle(Swizzle::Bytes128).map(&gpu.stream, &matrices[index])
        };
        let maps = [map(0, [k, m])?, map(1, [k, n])?, map(2, [n, m])?];
        Ok(Self { gpu, factors, maps, size, matrices })
    }

    /// Puts our kernel on the stream.
    pub fn launch(&self, module: &Module) -> Result<()> {
        let ([a, b, c], blocks) = (&self.maps, self.size.blocks(self.gpu.multiprocessors));
        // SAFETY: the maps are of three live buffers, with the kernel's boxes.
        Ok(unsafe { launch!(module, &self.gpu.stream, gemm[blocks, THREADS](a, b, c, self.size)) }?)
    }

    /// C after `multiply`, which must write all of it, and be right in a sample of it.
    pub fn checked(&self, multiply: impl FnOnce() -> Result<()>) -> Result<Vec<bf16>> {
        let (c, size) = (tensor::written(&self.matrices[2], &self.gpu.stream, multiply)?, self.size);
        let (n, k, mut rng) = (size.n as usize, size.k as usize, Rng::with_seed(2));
        let row = |factor: usize, row: usize| self.factors[factor][row * k..][..k].iter().map(|it| it.to_f64());
        for index in (0..SAMPLES.min(c.len())).map(|_| rng.usize(..c.len())) {
            let (i, j, got) = (index / n, index % n, c[index].to_f64());
            let exact = row(0, i).zip(row(1, j)).map(|(a, b)| a * b).sum();
            ensure!(self.agree(got, exact), "{size:?}: C[{i}][{j}] is {got}, not {exact}");
        }
        Ok(c)
    }

    /// Whether two values of an element differ only by one step of bf16, and by the rounding of `k` sums in f32.
    pub(super) fn agree(&self, x: f64, y: f64) -> bool {
        (x - y).abs() <= x.abs().max(y.abs()) / 128.0 + f64::from(self.size.k) * 1e-6
    }
}
