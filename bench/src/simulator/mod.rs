//! The simulator on one core, against the same loops in native Rust.

mod loops;

use std::fs;
use std::hint::black_box;

use anyhow::{Context, Result, ensure};
use cpu_time::ThreadTime;
use ptx_runtime::bf16;
use ptx_sim::{Device, Geometry, Launch, Module};
use ptx_sim_tests::{Argument, Simulator, gemm};
use ptx_tests::Scratch;

use self::loops::WORDS;
use crate::report::{Goal, Row};
use crate::timing::medians;

const MILLION: usize = 1 << 20;

pub fn run() -> Result<Vec<Row>> {
    let ptx = build()?;
    let growth = [growth(&ptx, false)?, growth(&ptx, true)?];
    let kernels = Kernels::new(&ptx)?;
    let pairs = [
        kernels.against_native("hash", 1 << 13, loops::hash)?,
        kernels.against_native("mandelbrot", 1 << 14, loops::mandelbrot)?,
        kernels.against_native("dot", 1 << 16, loops::dot)?,
        kernels.against_native("scale", MILLION, loops::scale)?,
        kernels.against_native("tiled", 1 << 16, loops::dot)?,
        kernels.against("scan", 1 << 18, scan)?,
        product()?,
    ];
    Ok(pairs.into_iter().flatten().chain(growth.into_iter().flatten()).collect())
}

fn build() -> Result<String> {
    let kernel = |name| {
        format!(
            "#[ptx_runtime::kernel] unsafe fn run_{name}(words: &[u32; WORDS], out: *mut u32) {{
                use ptx_runtime::thread::*;
                let index = block_idx_x() * block_dim_x() + thread_idx_x();
                unsafe {{ *out.add(index as usize) = {name}(index, words) }};
            }}"
        )
    };
    let entries = ["hash", "mandelbrot", "dot", "scale"].map(kernel).concat();
    let source = [include_str!("loops.rs"), include_str!("together.rs"), &entries].concat();
    Ok(Scratch::new("simulated", &source).build("sm_90a").run()?.ptx().into())
}

fn rows(work: &str, [plain, checked, native]: [f64; 3], goal: Goal) -> [Row; 2] {
    [
        row(work, "native Rust", "ms", [plain, native], goal),
        row(&format!("{work}, with checks"), "no checks", "ms", [checked, plain], Goal::AtMost(5.0)),
    ]
}

fn row(work: &str, baseline: &'static str, unit: &'static str, [ours, theirs]: [f64; 2], goal: Goal) -> Row {
    Row { work: format!("simulator: {work}"), baseline, unit, ours, theirs, goal }
}

/// The processor's time, which other work on the machine doesn't stretch.
fn milliseconds(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = ThreadTime::now();
    work().map(|()| start.elapsed().as_secs_f64() * 1e3)
}

struct Kernels {
    device: Device,
    module: Module,
    words: Box<[u32; WORDS]>,
    on_device: u64,
}

impl Kernels {
    fn new(ptx: &str) -> Result<Self> {
        let device = Device::new();
        let module = device.load(ptx)?;
        let words = Box::new(std::array::from_fn(|index| (index as f32).sin().to_bits()));
        let on_device = device.allocate(4 * WORDS)?;
        device.write(on_device, words.map(u32::to_le_bytes).as_flattened())?;
        Ok(Self { device, module, words, on_device })
    }

    /// The time that the launch takes, and its results.
    fn simulate(&self, name: &str, threads: usize, checks: bool) -> Result<(f64, Vec<u8>)> {
        let kernel = self.module.kernel(&format!("run_{name}")).context("the kernel is missing")?;
        let (out, mut bytes) = (self.device.allocate(4 * threads)?, vec![0; 4 * threads]);
        // The system maps fresh memory when it is first written, which the native loop doesn't wait for either.
        self.device.write(out, &bytes)?;
        let (geometry, parameters) =
            (Geometry::new([threads as u32 / 256, 1, 1], [256, 1, 1]), [self.on_device, out].map(u64::to_le_bytes));
        let launch =
            Launch { checks, host_threads: 1.try_into().ok(), ..Launch::new(geometry, parameters.as_flattened()) };
        let time = milliseconds(|| Ok(kernel.launch(&launch)?))?;
        self.device.read(out, &mut bytes)?;
        Ok(self.device.free(out).map(|()| (time, bytes))?)
    }

    fn against_native(
        &self,
        name: &str,
        threads: usize,
        thread: impl Fn(u32, &[u32; WORDS]) -> u32,
    ) -> Result<[Row; 2]> {
        self.against(name, threads, |words, out| {
            out.iter_mut().enumerate().for_each(|(index, out)| *out = thread(index as u32, words).to_le_bytes());
        })
    }

    /// `all` writes the results of all the threads.
    fn against(&self, name: &str, threads: usize, all: impl Fn(&[u32; WORDS], &mut [[u8; 4]])) -> Result<[Row; 2]> {
        let mut out = vec![[0; 4]; threads];
        all(&self.words, &mut out);
        ensure!(
            self.simulate(name, threads, false)?.1 == out.as_flattened(),
            "`{name}` gives other results than natively"
        );
        let times = medians(15, |contender| match contender {
            2 => milliseconds(|| {
                all(black_box(&self.words), black_box(&mut out));
                Ok(())
            }),
            _ => Ok(self.simulate(name, threads, contender == 1)?.0),
        })?;
        Ok(rows(&format!("{name}, {threads} threads"), times, Goal::AtMost(30.0)))
    }
}

fn growth(ptx: &str, checks: bool) -> Result<[Row; 3]> {
    let (sizes, suffix) = ([MILLION, 10 * MILLION], if checks { ", with checks" } else { "" });
    // Each launch has a new device, since a device holds on to freed memory to find stale pointers.
    let launch = |size: usize| Ok(Kernels::new(ptx)?.simulate("scale", sizes[size], checks)?.0);
    let [small, large] = medians(1, |size| peak_megabytes(|| launch(size).map(drop)))?;
    let [short, long] = medians(7, launch)?;
    Ok([
        row(&format!("time of 10 million threads{suffix}"), "1 million", "ms", [long, short], Goal::AtMost(12.0)),
        row(&format!("memory of 10 million threads{suffix}"), "1 million", "MB", [large, small], Goal::AtMost(12.0)),
        row(&format!("memory of 1 million threads{suffix}"), "1 GB", "MB", [small, 1000.0], Goal::AtMost(1.0)),
    ])
}

/// The additions of `run_scan`, a block at a time.
fn scan(words: &[u32; WORDS], out: &mut [[u8; 4]]) {
    let block = |words: &[u32; 256]| {
        let round = |sums: [u32; 256], distance: usize| {
            std::array::from_fn(|at| sums[at].wrapping_add(at.checked_sub(distance).map_or(0, |other| sums[other])))
        };
        (0..8).map(|round| 1 << round).fold(*words, round).map(u32::to_le_bytes)
    };
    out.as_chunks_mut()
        .0
        .iter_mut()
        .zip(words.as_chunks().0.iter().cycle())
        .for_each(|(out, words)| *out = block(words));
}

/// The most memory that the whole process has during `work`, as Linux tells it.
fn peak_megabytes(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    fs::write("/proc/self/clear_refs", "5").context("the peak of memory can't be reset")?;
    work()?;
    let status = fs::read_to_string("/proc/self/status")?;
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB"))
        .context("there is no peak")?;
    Ok(peak.parse::<f64>()? * 1024.0 / 1e6)
}

/// Our GEMM, with its `wgmma` and TMA, against three plain loops in `f32`.
fn product() -> Result<[Row; 2]> {
    const SIDE: usize = 512;
    let case = gemm::case(&gemm::build(), [SIDE as u32; 3]);
    let floats =
        |bytes: &[u8]| Vec::from_iter(bytes.as_chunks().0.iter().map(|&bits| bf16::from_le_bytes(bits).to_f32()));
    let [.., Argument::Input(a), Argument::Input(b), _] = &case.arguments[..] else {
        unreachable!("these are A, B and C")
    };
    let (a, b) = (floats(a), floats(b));
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    let native = || Vec::from_iter(a.chunks(SIDE).flat_map(|row| b.chunks(SIDE).map(|column| dot(row, column))));
    let simulated = |skips_checks| {
        case.run(&mut Simulator { skips_checks, host_threads: 1.try_into().ok(), ..Simulator::default() })
    };
    let is_near = |(ours, theirs): (&f32, f32)| (ours - theirs).abs() <= theirs.abs() / 128.0 + 1e-2;
    ensure!(floats(&simulated(true)?).iter().zip(native()).all(is_near), "the GEMM gives other results than natively");
    let [plain, checked, native] = medians(3, |contender| {
        milliseconds(|| match contender {
            2 => {
                black_box(native());
                Ok(())
            }
            _ => simulated(contender == 0).map(drop),
        })
    })?;
    Ok(rows("bf16 GEMM, 512³", [plain, checked, native], Goal::None))
}
