//! Attention agrees with its definition in f64, at lengths that its tiles don't divide.

use cust::module::Module;
use ptx_bench::attention::{Heads, PTX};
use ptx_bench::gpu::Gpu;
use ptx_bench_attention::{Mask, Problem};

/// Checks every `step`th row, and the last.
fn check(problem: Problem, size: usize, blocks: u32, step: usize) {
    let gpu = Gpu::new().unwrap();
    let (module, heads) = (Module::from_ptx(PTX, &[]).unwrap(), Heads::new(&gpu, problem, size).unwrap());
    let result = heads.result(&module, blocks).unwrap();
    let rows = (0..result.len() / size).rev().step_by(step);
    // Rounding the weights and the result to bf16 costs up to 2⁻⁸ each.
    let worst = heads.errors([&result], rows).into_iter().flatten().fold(0.0, f64::max);
    assert!(worst < 1.0 / 128.0, "{problem:?}, size {size}: a row is off by {worst}");
}

#[test]
fn several_jobs_for_a_block() {
    for (size, mask) in [(64, Mask::None), (64, Mask::Causal), (128, Mask::None), (128, Mask::Causal)] {
        check(Problem { heads: 2, length: 300, scale: 0.1, mask }, size, 2, 3);
    }
}

#[test]
fn short_lengths_and_idle_blocks() {
    for (length, mask) in [(1, Mask::None), (128, Mask::None), (129, Mask::Causal)] {
        check(Problem { heads: 3, length, scale: 0.1, mask }, 64, 4, 1);
    }
}

#[test]
fn scores_that_outgrow_their_offsets() {
    // At the second scale, weights would overflow an f32 if the offsets stayed.
    for (scale, mask) in [(0.5, Mask::None), (20.0, Mask::Causal)] {
        check(Problem { heads: 1, length: 390, scale, mask }, 128, 1, 1);
    }
}

#[test]
#[ignore = "takes minutes on the simulator; `make gpu-test` runs it"]
fn every_launch_gives_the_same_bits() {
    let (gpu, problem) = (Gpu::new().unwrap(), Problem { heads: 64, length: 1024, scale: 0.1, mask: Mask::None });
    let (module, heads) = (Module::from_ptx(PTX, &[]).unwrap(), Heads::new(&gpu, problem, 128).unwrap());
    let first = heads.result(&module, gpu.multiprocessors).unwrap();
    assert!((0..30).all(|_| heads.result(&module, gpu.multiprocessors).unwrap() == first));
}

#[test]
#[ignore = "takes minutes on the simulator; `make gpu-test` runs it"]
fn a_whole_gpu() {
    for (size, mask) in [(64, Mask::Causal), (128, Mask::None), (128, Mask::Causal)] {
        check(Problem { heads: 21, length: 3001, scale: 0.2, mask }, size, 132, 611);
    }
}
