//! Chains of BN254 Montgomery products, against our own CUDA C++.

use anyhow::{Result, ensure};
use cust::prelude::*;
use num_bigint::BigUint;

use crate::gpu::{Gpu, KERNELS};
use crate::report::{Goal, Row};

type Words = [u32; 8];

const MODULUS: &str = "21888242871839275222246405745257275088696311157297823662689037894645226208583";
/// 8,192 for each multiprocessor of an H100 or H200.
const THREADS: u32 = 1_081_344;
const BLOCK: u32 = 128;
const STEPS: u32 = 1000;
/// How many chains num-bigint works out. In the rest, the three kernels must agree.
const CHECKED: usize = 512;

/// Checks and times both kinds of chain.
pub fn run() -> Result<Vec<Row>> {
    let gpu = Gpu::new()?;
    let stream = &gpu.stream;
    let (ours, cuda) = (gpu.load(KERNELS)?, gpu.load_cuda(include_str!("../cuda/montgomery.cu"))?);
    let modulus: BigUint = MODULUS.parse()?;
    let (a, b) = inputs(&modulus);
    let (device_a, device_b) = (DeviceBuffer::from_slice(&a)?, DeviceBuffer::from_slice(&b)?);

    let mut rows = Vec::new();
    for (chain, fp64_goal) in [(Chain::FixedFactor, Goal::AtLeast(1.2)), (Chain::NewFactors, Goal::None)] {
        let name = chain.name();
        let kernels = [
            cuda.get_function(name)?,
            ours.get_function(format!("integer_{name}"))?,
            ours.get_function(format!("fp64_{name}"))?,
        ];
        let poison = vec![[u32::MAX; 8]; a.len()];
        let outputs = kernels.iter().map(|_| DeviceBuffer::from_slice(&poison)).collect::<Result<Vec<_>, _>>()?;
        let launch = |i: usize| {
            let kernel = &kernels[i];
            let [a, b, out] = [&device_a, &device_b, &outputs[i]].map(|buffer| buffer.as_device_ptr());
            // SAFETY: each buffer has an element for each thread.
            Ok(unsafe { launch!(kernel<<<THREADS / BLOCK, BLOCK, 0, stream>>>(a, b, out, STEPS)) }?)
        };

        (0..3).try_for_each(launch)?;
        let baseline = outputs[0].as_host_vec()?;
        for i in 0..CHECKED {
            let expected = chain.expected(&modulus, BigUint::from_slice(&a[i]), BigUint::from_slice(&b[i]));
            ensure!(baseline[i] == words(&expected), "{name}: CUDA C++ is wrong for {:x?} and {:x?}", a[i], b[i]);
        }
        ensure!(outputs[1].as_host_vec()? == baseline, "{name}: the integer kernel is wrong");
        ensure!(outputs[2].as_host_vec()? == baseline, "{name}: the FP64 kernel is wrong");

        let [theirs, integer, fp64] = gpu.time(9, launch)?.map(|time| f64::from(THREADS * STEPS) / time / 1e9);
        for (pipe, ours, goal) in [("integer", integer, Goal::AtLeast(0.98)), ("FP64", fp64, fp64_goal)] {
            let work = format!("Montgomery, {}, {pipe}", name.replace('_', " "));
            rows.push(Row { work, baseline: "nvcc, integer", unit: "G/s", ours, theirs, goal });
        }
    }
    Ok(rows)
}

#[derive(Clone, Copy)]
enum Chain {
    FixedFactor,
    NewFactors,
}

impl Chain {
    fn name(self) -> &'static str {
        match self {
            Self::FixedFactor => "fixed_factor",
            Self::NewFactors => "new_factors",
        }
    }

    fn expected(self, modulus: &BigUint, mut x: BigUint, mut y: BigUint) -> BigUint {
        let inverse_radix = (BigUint::from(1u32) << 256u32).modinv(modulus).expect("the modulus is odd");
        for _ in 0..STEPS {
            let product = &x * &y * &inverse_radix % modulus;
            match self {
                Self::FixedFactor => x = product,
                Self::NewFactors => y = std::mem::replace(&mut x, product),
            }
        }
        x
    }
}

fn words(number: &BigUint) -> Words {
    let mut digits = number.iter_u32_digits();
    std::array::from_fn(|_| digits.next().unwrap_or(0))
}

/// Every pair of some edge values, and then random numbers below the modulus.
fn inputs(modulus: &BigUint) -> (Vec<Words>, Vec<Words>) {
    let powers = [0u32, 1, 32, 52, 104, 208, 253].map(|bits| BigUint::from(1u32) << bits);
    let edges: Vec<_> = powers.iter().flat_map(|power| [words(&(power - 1u32)), words(&(modulus - power))]).collect();
    let top = words(modulus)[7];
    let mut random = fastrand::Rng::with_seed(254);
    let mut number = || std::array::from_fn(|i| if i < 7 { random.u32(..) } else { random.u32(..top) });
    let pairs = edges.iter().flat_map(|&a| edges.iter().map(move |&b| (a, b)));
    pairs.chain(std::iter::repeat_with(|| (number(), number()))).take(THREADS as usize).unzip()
}
