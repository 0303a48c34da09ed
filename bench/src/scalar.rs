//! The small examples against the same kernels in CUDA C++ with inline PTX, and in plain Rust.

use anyhow::{Result, ensure};
use cust::memory::DevicePointer;
use cust::prelude::*;
use ptx_bench_kernels::scalar;
use ptx_example_kernels::{add128, mad_wide, reduce};

use crate::gpu::{Gpu, KERNELS};
use crate::report::{Goal, Row};

const BLOCK: u32 = 256;
/// The size of each array: 256 MiB, several times the L2 cache.
const WORDS: usize = 1 << 26;
const CHAINS: usize = 1 << 20;
const STEPS: usize = 10_000;

/// Launches a kernel on the three arrays and an output, which must have enough for the given number of threads.
type Launch = unsafe fn(&Module, &Stream, [DevicePointer<u32>; 3], DevicePointer<u32>, u32) -> ptx_launch::Result;

/// The [`Launch`] of a kernel that reads the first few arrays, as whatever types it takes.
macro_rules! launcher {
    ($kernel:path, $($input:ident),+) => {
        |module, stream, [$($input,)+ ..], out, n| unsafe {
            ptx_launch::launch!(module, stream, $kernel[n / BLOCK, BLOCK]($($input.cast(),)+ out.cast(), n))
        }
    };
}

/// A kernel that takes some of the arrays, an output and a count.
struct Case {
    work: &'static str,
    /// The one with inline PTX, which has the same name in CUDA C++, and the one in plain Rust.
    kernels: [Launch; 2],
    /// Its threads, which is also the count.
    threads: usize,
    /// How much it does for each thread, and the unit for 10⁹ of that in a second.
    amount: (usize, &'static str),
    /// The words in each element of the output, and the threads that make one.
    output: (usize, usize),
    /// Element `i` of the output, from the arrays.
    expected: fn(&[Vec<u32>; 3], usize) -> u128,
}

/// Element `i` of an array of numbers of `width` words.
fn element(array: &[u32], width: usize, i: usize) -> u128 {
    array[i * width..][..width].iter().rfold(0, |number, &word| number << 32 | u128::from(word))
}

fn chain<T>(first: T, step: impl Fn(T) -> T) -> T {
    (0..STEPS).fold(first, |state, _| step(state))
}

fn multiply_add(a: u32, b: u32, c: u64) -> u64 {
    (u64::from(a) * u64::from(b)).wrapping_add(c)
}

const CASES: [Case; 5] = [
    Case {
        work: "128-bit add",
        kernels: [launcher!(add128::add128, a, b), launcher!(scalar::plain_add128, a, b)],
        threads: WORDS / 4,
        amount: (48, "GB/s"),
        output: (4, 1),
        expected: |[a, b, _], i| element(a, 4, i).wrapping_add(element(b, 4, i)),
    },
    Case {
        work: "mad.wide",
        kernels: [launcher!(mad_wide::mad_wide, a, b, c), launcher!(scalar::plain_mad_wide, a, b, c)],
        threads: WORDS / 2,
        amount: (24, "GB/s"),
        output: (2, 1),
        expected: |[a, b, c], i| multiply_add(a[i], b[i], element(c, 2, i) as u64).into(),
    },
    Case {
        work: "block reduction",
        kernels: [launcher!(reduce::reduce, a), launcher!(scalar::plain_reduce, a)],
        threads: WORDS,
        amount: (4, "GB/s"),
        output: (1, BLOCK as usize),
        expected: |[x, ..], i| {
            x[i * BLOCK as usize..][..BLOCK as usize].iter().copied().fold(0, u32::wrapping_add).into()
        },
    },
    Case {
        work: "128-bit add, chain",
        kernels: [launcher!(scalar::add128_chain, a, b), launcher!(scalar::plain_add128_chain, a, b)],
        threads: CHAINS,
        amount: (STEPS, "G/s"),
        output: (4, 1),
        expected: |[a, b, _], i| chain((element(a, 4, i), element(b, 4, i)), |(a, b)| (a.wrapping_add(b), a)).0,
    },
    Case {
        work: "mad.wide, chain",
        kernels: [launcher!(scalar::mad_wide_chain, a, b), launcher!(scalar::plain_mad_wide_chain, a, b)],
        threads: CHAINS,
        amount: (STEPS, "G/s"),
        output: (2, 1),
        expected: |[b, c, _], i| chain(element(c, 2, i) as u64, |c| multiply_add((c >> 32) as u32, b[i], c)).into(),
    },
];

/// Checks and times every case.
pub fn run() -> Result<Vec<Row>> {
    let gpu = Gpu::new()?;
    let (rust, cuda) = (gpu.load(KERNELS)?, gpu.load_cuda(include_str!("../cuda/scalar.cu"))?);
    let mut random = fastrand::Rng::with_seed(128);
    let arrays: [Vec<u32>; 3] = std::array::from_fn(|_| (0..WORDS).map(|_| random.u32(..)).collect());
    let buffers = arrays.iter().map(|array| DeviceBuffer::from_slice(array)).collect::<Result<Vec<_>, _>>()?;
    let inputs = std::array::from_fn(|i| buffers[i].as_device_ptr());

    let mut rows = Vec::new();
    for Case { work, kernels, threads, amount: (amount, unit), output: (width, sharing), expected } in CASES {
        let contenders = [(kernels[0], &rust), (kernels[0], &cuda), (kernels[1], &rust)];
        let elements = threads / sharing;
        let mut output = DeviceBuffer::<u32>::zeroed(elements * width)?;
        let (out, n) = (output.as_device_ptr(), u32::try_from(threads)?);
        let launch = |i: usize| {
            let (launch, module) = contenders[i];
            // SAFETY: each buffer has enough for `n` threads.
            Ok(unsafe { launch(module, &gpu.stream, inputs, out, n) }?)
        };

        let mut result = |i| {
            output.set_8(0xff)?;
            launch(i)?;
            anyhow::Ok(output.as_host_vec()?)
        };
        let ours = result(0)?;
        // The CPU takes a while over a chain, so it does a share of those.
        let stride = if threads == CHAINS { 251 } else { 1 };
        let wrong = (0..elements).step_by(stride).find(|&i| element(&ours, width, i) != expected(&arrays, i));
        ensure!(wrong.is_none(), "{work} is wrong at element {}", wrong.unwrap_or_default());
        ensure!(result(1)? == ours, "{work} in CUDA C++ gives another result");
        ensure!(result(2)? == ours, "{work} in plain Rust gives another result");

        let [ours, nvcc, plain] = gpu.time(51, launch)?.map(|time| (threads * amount) as f64 / time / 1e9);
        for (baseline, theirs, goal) in [("nvcc", nvcc, Goal::AtLeast(0.98)), ("plain Rust", plain, Goal::None)] {
            rows.push(Row { work: work.into(), baseline, unit, ours, theirs, goal });
        }
    }
    Ok(rows)
}
