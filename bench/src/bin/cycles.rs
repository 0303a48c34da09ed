//! Measures the latency and throughput of single instructions, and prints them as the table that `cargo ptx` embeds.

use anyhow::{Context as _, Result, ensure};
use cust::prelude::*;
use ptx_bench::cycles::{EXTRA_STEPS, Form, forms};
use ptx_bench::gpu::{Gpu, card};
use ptx_bench::timing::medians;
use ptx_bench_cycles::{Sample, with_kernels};

const BUILDS: [&str; 2] = [
    include_str!(concat!(env!("OUT_DIR"), "/cycles-short.ptx")),
    include_str!(concat!(env!("OUT_DIR"), "/cycles-long.ptx")),
];

const WARP: u32 = 32;
const FULL_BLOCK: u32 = 1024;
/// The cycles that each thread adds to a run, so that a full block of the slowest form still does many rounds.
const WINDOW_PER_THREAD: u32 = 12_000;

/// Launches one block of a kernel, with a thread for each sample.
type Launch = unsafe fn(&Module, &Stream, &mut DeviceBuffer<Sample>) -> ptx_launch::Result;

macro_rules! launchers {
    ($($kernel:ident)*) => {
        &[$((stringify!($kernel), |module, stream, samples| {
            let threads = samples.len() as u32;
            let window = WINDOW_PER_THREAD * threads;
            unsafe { ptx_launch::launch!(module, stream, ptx_bench_cycles::forms::$kernel[1, threads](samples, window)) }
        })),*]
    };
}

const KERNELS: &[(&str, Launch)] = with_kernels!(launchers);

fn main() -> Result<()> {
    let gpu = Gpu::new()?;
    let modules = [gpu.load(BUILDS[0])?, gpu.load(BUILDS[1])?];
    println!("# card: {}", card()?);
    println!("# latency: cycles until an instruction that needs the result can start");
    println!("# throughput: results for each cycle on one multiprocessor, counting each thread of a warp");
    println!("# sass: the machine instructions that ptxas makes of it for sm_90a, on average");
    println!("# mnemonic\tlatency\tthroughput\tsass");
    for Form { kernel, mnemonic, sass } in forms(BUILDS)? {
        let &(_, launch) = KERNELS.iter().find(|(name, _)| *name == kernel).context("a kernel has no launcher")?;
        let cycles_per_step = |threads| {
            let [short, long] = medians(3, |i| cycles_per_round(&gpu, &modules[i], launch, threads))?;
            anyhow::Ok((long - short) / EXTRA_STEPS as f64)
        };
        let latency = cycles_per_step(WARP)?;
        let throughput = f64::from(WARP) / cycles_per_step(FULL_BLOCK)?;
        ensure!(latency > 3.5, "{mnemonic} took {latency:.1} cycles, so its steps do not depend on each other");
        let decimals = usize::from(throughput < 9.95);
        println!("{mnemonic}\t{latency:.0}\t{throughput:.decimals$}\t{sass}");
    }
    Ok(())
}

/// How often some warp of one block of `threads` finishes a round of its chain.
fn cycles_per_round(gpu: &Gpu, module: &Module, launch: Launch, threads: u32) -> Result<f64> {
    let mut samples = DeviceBuffer::from_slice(&vec![Sample::default(); threads as usize])?;
    // SAFETY: there is one block, and a sample for each of its threads.
    unsafe { launch(module, &gpu.stream, &mut samples) }?;
    let (mut rounds, mut cycles) = (0, 0);
    for [.., measured] in samples.as_host_vec()?.into_iter().step_by(WARP as usize) {
        (rounds, cycles) = (rounds + measured as u32, cycles.max((measured >> 32) as u32));
    }
    Ok(f64::from(cycles) / f64::from(rounds))
}
