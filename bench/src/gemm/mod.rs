//! The bf16 matrix product in `bench/gemm`, against cuBLAS.

mod cublas;
mod product;

use anyhow::{Result, ensure};
use cust::module::Module;
use ptx_bench_gemm::Size;

use crate::gpu::Gpu;
use crate::report::{Goal, Row};
use cublas::Cublas;
pub use product::Product;

/// The kernel.
pub const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/gemm.ptx"));

/// The kernel has one shape of tile, made for large products. The other sizes show what that costs.
const SIZES: [([u32; 3], Goal); 7] = [
    ([4096, 4096, 4096], Goal::AtLeast(1.0)),
    ([8192, 8192, 8192], Goal::AtLeast(1.0)),
    ([4001, 4104, 4040], Goal::None),
    ([8192, 8192, 256], Goal::None),
    ([16384, 256, 4096], Goal::None),
    ([128, 8192, 8192], Goal::None),
    ([1000, 1000, 1000], Goal::None),
];

pub(crate) fn run() -> Result<Vec<Row>> {
    let gpu = Gpu::new()?;
    let (module, cublas) = (gpu.load(PTX)?, Cublas::new(&gpu.stream)?);
    SIZES.into_iter().map(|([m, n, k], goal)| compare(&gpu, &module, &cublas, Size { m, n, k }, goal)).collect()
}

fn compare(gpu: &Gpu, module: &Module, cublas: &Cublas, size: Size, goal: Goal) -> Result<Row> {
    let product = Product::new(gpu, size)?;
    let ours = product.checked(|| product.launch(module))?;
    let theirs = product.checked(|| cublas.multiply(&product))?;
    let differing = ours.iter().zip(&theirs).filter(|(ours, theirs)| !product.agree(ours.to_f64(), theirs.to_f64()));
    ensure!(differing.count() == 0, "{size:?}: the result is not cuBLAS's");

    // A second of work at the large sizes, so that the median is of a card at its power limit.
    let operations = 2.0 * [size.m, size.n, size.k].map(f64::from).iter().product::<f64>();
    let rounds = (2.2e14 / operations).min(1600.0) as usize;
    let seconds = gpu.time(rounds, |who| if who == 0 { product.launch(module) } else { cublas.multiply(&product) })?;
    let [ours, theirs] = seconds.map(|seconds| operations / seconds / 1e12);
    let work = format!("bf16 GEMM, {} × {} × {}", size.m, size.n, size.k);
    Ok(Row { work, baseline: "cuBLAS", unit: "TFLOP/s", ours, theirs, goal })
}
