//! The forward attention in `bench/attention`, against cuDNN.

mod cudnn;
mod heads;

use anyhow::{Result, ensure};
use cust::module::Module;
use fastrand::Rng;
use ptx_bench_attention::{Mask, Problem};
use ptx_runtime::bf16;

use crate::gpu::Gpu;
use crate::report::{Goal, Row};
use crate::timing::medians;
use cudnn::Cudnn;
pub use heads::Heads;

/// The kernels.
pub const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/attention.ptx"));

/// The size of a head, and the length.
const SHAPES: [(usize, u32, Goal); 3] =
    [(128, 4096, Goal::AtLeast(0.95)), (128, 16384, Goal::AtLeast(0.95)), (64, 4096, Goal::None)];
/// The elements of each tensor: a batch of 16,384 tokens with 2,048 features.
const ELEMENTS: u32 = 1 << 25;
/// How many rows of a result are compared with the reference in f64.
const SAMPLES: usize = 256;

pub(crate) fn run() -> Result<Vec<Row>> {
    let gpu = Gpu::new()?;
    let (module, mut cudnn, mut rows) = (gpu.load(PTX)?, Cudnn::start()?, Vec::new());
    for (size, length, goal) in SHAPES {
        for mask in [Mask::None, Mask::Causal] {
            let problem =
                Problem { heads: ELEMENTS / length / size as u32, length, scale: (size as f32).powf(-0.5), mask };
            rows.extend(compare(&gpu, &module, &mut cudnn, problem, size, goal)?);
        }
    }
    Ok(rows)
}

fn compare(
    gpu: &Gpu,
    module: &Module,
    cudnn: &mut Cudnn,
    problem: Problem,
    size: usize,
    goal: Goal,
) -> Result<[Row; 2]> {
    let is_causal = problem.mask == Mask::Causal;
    let work = format!("attention, {} × {size}{}", problem.length, if is_causal { ", causal" } else { "" });
    let heads = Heads::new(gpu, problem, size)?;
    let (ours, theirs) = (heads.result(module, gpu.multiprocessors)?, cudnn.load(problem, size, &heads.inputs)?);
    let mut rows = ours.chunks(size).zip(theirs.chunks(size));
    ensure!(rows.all(|(ours, theirs)| are_near(ours, theirs)), "{work}: the result is not cuDNN's");
    let mut rng = Rng::with_seed(2);
    let errors = heads.errors([&ours, &theirs], (0..SAMPLES).map(|_| rng.usize(..ours.len() / size)));
    let errors = [0, 1].map(|who| 100.0 * errors.iter().map(|errors| errors[who]).sum::<f64>() / SAMPLES as f64);

    // A mask halves the useful work. A sample is about 15 ms of it, so that the switch of processes doesn't count.
    let operations = 4.0 * f64::from(ELEMENTS) * f64::from(problem.length) / if is_causal { 2.0 } else { 1.0 };
    let launches = (1e13 / operations) as usize;
    let seconds = medians(21, |who| match who {
        0 => gpu.seconds(launches, || heads.launch(module, gpu.multiprocessors)),
        _ => cudnn.seconds(launches),
    })?;
    let row = |work, unit, [ours, theirs]: [f64; 2], goal| Row { work, baseline: "cuDNN", unit, ours, theirs, goal };
    let error = row(format!("{work}, error"), "%", errors, Goal::AtMost(2.0));
    Ok([row(work, "TFLOP/s", seconds.map(|seconds| operations / seconds / 1e12), goal), error])
}

/// Whether two rows are within 2% of each other.
fn are_near(ours: &[bf16], theirs: &[bf16]) -> bool {
    let apart: f32 = ours.iter().zip(theirs).map(|(ours, theirs)| (ours.to_f32() - theirs.to_f32()).powi(2)).sum();
    apart <= 0.02_f32.powi(2) * theirs.iter().map(|number| number.to_f32().powi(2)).sum::<f32>()
}
