//! The small examples against the same kernels in CUDA C++ with inline PTX, and in plain Rust.

use std::ffi::c_void;

use anyhow::{Result, ensure};
use cust::prelude::*;

use crate::gpu::{Gpu, KERNELS};
use crate::report::{Goal, Row};

const BLOCK: u32 = 256;
/// The size of each array: 256 MiB, several times the L2 cache.
const WORDS: usize = 1 << 26;
const CHAINS: usize = 1 << 20;
const STEPS: usize = 1000;

/// A kernel that takes some of the arrays, an output and a count.
struct Case {
    work: &'static str,
    kernel: &'static str,
    /// How many arrays it reads.
    inputs: usize,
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

const CASES: [Case; 7] = [
    Case {
        work: "128-bit add",
        kernel: "add128",
        inputs: 2,
        threads: WORDS / 4,
        amount: (48, "GB/s"),
        output: (4, 1),
        expected: |[a, b, _], i| element(a, 4, i).wrapping_add(element(b, 4, i)),
    },
    Case {
        work: "mad.wide",
        kernel: "mad_wide",
        inputs: 3,
        threads: WORDS / 2,
        amount: (24, "GB/s"),
        output: (2, 1),
        expected: |[a, b, c], i| multiply_add(a[i], b[i], element(c, 2, i) as u64).into(),
    },
    Case {
        work: "clz",
        kernel: "clz",
        inputs: 1,
        threads: WORDS,
        amount: (8, "GB/s"),
        output: (1, 1),
        expected: |[x, ..], i| x[i].leading_zeros().into(),
    },
    Case {
        work: "block reduction",
        kernel: "reduce",
        inputs: 1,
        threads: WORDS,
        amount: (4, "GB/s"),
        output: (1, BLOCK as usize),
        expected: |[x, ..], i| {
            x[i * BLOCK as usize..][..BLOCK as usize].iter().copied().fold(0, u32::wrapping_add).into()
        },
    },
    Case {
        work: "128-bit add, chain",
        kernel: "add128_chain",
        inputs: 2,
        threads: CHAINS,
        amount: (STEPS, "G/s"),
        output: (4, 1),
        expected: |[a, b, _], i| chain((element(a, 4, i), element(b, 4, i)), |(a, b)| (a.wrapping_add(b), a)).0,
    },
    Case {
        work: "mad.wide, chain",
        kernel: "mad_wide_chain",
        inputs: 2,
        threads: CHAINS,
        amount: (STEPS, "G/s"),
        output: (2, 1),
        expected: |[b, c, _], i| chain(element(c, 2, i) as u64, |c| multiply_add((c >> 32) as u32, b[i], c)).into(),
    },
    Case {
        work: "clz, chain",
        kernel: "clz_chain",
        inputs: 1,
        threads: CHAINS,
        amount: (STEPS, "G/s"),
        output: (1, 1),
        expected: |[x, ..], i| chain(x[i], |x| x.wrapping_mul(5).wrapping_add(x.leading_zeros())).into(),
    },
];

/// Checks and times every case.
pub fn run() -> Result<Vec<Row>> {
    let gpu = Gpu::new()?;
    let (rust, cuda) = (gpu.load(KERNELS)?, gpu.load_cuda(include_str!("../cuda/scalar.cu"))?);
    let mut random = fastrand::Rng::with_seed(128);
    // The first array's words have all lengths, for the sake of clz.
    let arrays: [Vec<u32>; 3] =
        [33, 1, 1].map(|shifts| (0..WORDS).map(|_| random.u32(..).unbounded_shr(random.u32(..shifts))).collect());
    let buffers = arrays.iter().map(|array| DeviceBuffer::from_slice(array)).collect::<Result<Vec<_>, _>>()?;

    let mut rows = Vec::new();
    for Case { work, kernel, inputs, threads, amount: (amount, unit), output: (width, sharing), expected } in CASES {
        let kernels =
            [rust.get_function(kernel)?, cuda.get_function(kernel)?, rust.get_function(format!("plain_{kernel}"))?];
        let elements = threads / sharing;
        let mut output = DeviceBuffer::<u32>::zeroed(elements * width)?;
        let pointers: Vec<_> = buffers[..inputs].iter().chain([&output]).map(|buffer| buffer.as_device_ptr()).collect();
        let n = u32::try_from(threads)?;
        let mut arguments: Vec<*mut c_void> = pointers.iter().map(address).collect();
        arguments.push(address(&n));
        // SAFETY: these are the kernel's parameters, and each buffer has enough for `n` threads.
        let launch = |i: usize| Ok(unsafe { gpu.stream.launch(&kernels[i], n / BLOCK, BLOCK, 0, &arguments) }?);

        let mut result = |i| {
            output.set_8(0xff)?;
            launch(i)?;
            anyhow::Ok(output.as_host_vec()?)
        };
        let ours = result(0)?;
        // The CPU takes a while over a chain, so it does a share of those.
        let stride = if threads == CHAINS { 61 } else { 1 };
        let wrong = (0..elements).step_by(stride).find(|&i| element(&ours, width, i) != expected(&arrays, i));
        ensure!(wrong.is_none(), "{kernel} is wrong at element {}", wrong.unwrap_or_default());
        ensure!(result(1)? == ours, "{kernel} in CUDA C++ gives another result");
        ensure!(result(2)? == ours, "{kernel} in plain Rust gives another result");

        let [ours, nvcc, plain] = gpu.time(51, launch)?.map(|time| (threads * amount) as f64 / time / 1e9);
        for (baseline, theirs, goal) in [("nvcc", nvcc, Goal::AtLeast(0.98)), ("plain Rust", plain, Goal::None)] {
            rows.push(Row { work: work.into(), baseline, unit, ours, theirs, goal });
        }
    }
    Ok(rows)
}

fn address<T>(argument: &T) -> *mut c_void {
    std::ptr::from_ref(argument).cast_mut().cast()
}
