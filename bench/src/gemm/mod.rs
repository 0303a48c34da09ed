//! The bf16 matrix product in `bench/gemm`, against cuBLAS.

mod cublas;
mod product;

use anyhow::{Result, ensure};
use ptx_bench_gemm::Size;

use crate::gpu::Gpu;
use crate::report::{Goal, Row};
use cublas::Cublas;
pub use product::Product;

/// Checks and times the product at two sizes.
pub fn run() -> Result<Vec<Row>> {
    let gpu = Gpu::new()?;
    let cublas = Cublas::new(&gpu.stream)?;
    [4096, 8192].into_iter().map(|side| compare(&gpu, &cublas, side)).collect()
}

fn compare(gpu: &Gpu, cublas: &Cublas, side: u32) -> Result<Row> {
    let product = Product::new(gpu, Size { m: side, n: side, k: side })?;
    let ours = product.checked(|| product.launch())?;
    let theirs = product.checked(|| cublas.multiply(&product))?;
    let differing = ours.iter().zip(&theirs).filter(|(ours, theirs)| !product.agree(ours.to_f64(), theirs.to_f64()));
    ensure!(differing.count() == 0, "at {side}³, the result is not cuBLAS's");

    // A second of work at either size, so that the median is of a card at its power limit.
    let rounds = 200 * (8192 / side).pow(3) as usize;
    let seconds = gpu.time(rounds, |who| if who == 0 { product.launch() } else { cublas.multiply(&product) })?;
    let [ours, theirs] = seconds.map(|seconds| 2.0 * f64::from(side).powi(3) / seconds / 1e12);
    let work = format!("bf16 GEMM, {side}³");
    Ok(Row { work, baseline: "cuBLAS", unit: "TFLOP/s", ours, theirs, goal: Goal::AtLeast(0.95) })
}
