//! Chains of Montgomery products in the base fields of two curves, against our own CUDA C++.

use anyhow::{Context as _, Result, ensure};
use cust::prelude::*;
use num_bigint::BigUint;
use ptx_bench_kernels::montgomery as kernels;

use crate::gpu::{Gpu, KERNELS};
use crate::report::{Goal, Row};

const BN254: &str = "30644e72e131a029b85045b68181585d97816a916871ca8d3c208c16d87cfd47";
const BLS12_381: &str =
    "1a0111ea397fe69a4b1ba7b6434bacd764774b84f38512bf6730d2a0f6b0f6241eabfffeb153ffffb9feffffffffaaab";
/// 8,192 for each multiprocessor of an H100 or H200.
const THREADS: u32 = 1_081_344;
const BLOCK: u32 = 128;
const STEPS: u32 = 1000;
/// How many chains num-bigint works out. In the rest, the kernels must agree.
const CHECKED: usize = 512;

type Numbers<const N: usize> = DeviceBuffer<[u32; N]>;

/// Launches a chain on two buffers of factors and one for the results, which must each have [`THREADS`] numbers.
type Launch<const N: usize> = unsafe fn(&Module, &Stream, [&Numbers<N>; 2], &mut Numbers<N>) -> ptx_launch::Result;

macro_rules! launcher {
    ($kernel:ident) => {
        |module, stream, [a, b], out| unsafe {
            ptx_launch::launch!(module, stream, kernels::$kernel[THREADS / BLOCK, BLOCK](a, b, out, STEPS))
        }
    };
}

/// One of our kernels: what its row adds to the chain's name, its launch, and its goal.
type Contender<const N: usize> = (&'static str, Launch<N>, Goal);

/// Checks and times both kinds of chain in both fields.
pub fn run() -> Result<Vec<Row>> {
    const PARITY: Goal = Goal::AtLeast(0.98);
    let gpu = Gpu::new()?;
    let modules = [gpu.load(KERNELS)?, gpu.load_cuda(include_str!("../cuda/montgomery.cu"))?];
    let (bn254, bls12_381) = (Field::<8>::new("BN254", BN254)?, Field::<12>::new("BLS12-381", BLS12_381)?);
    let rows = [
        bn254.measure::<3>(
            &gpu,
            &modules,
            Chain::FixedFactor,
            &[
                ("", launcher!(bn254_fixed_factor), PARITY),
                (", FP64", launcher!(fp64_fixed_factor), Goal::AtLeast(1.2)),
            ],
        )?,
        bn254.measure::<3>(
            &gpu,
            &modules,
            Chain::NewFactors,
            &[("", launcher!(bn254_new_factors), PARITY), (", FP64", launcher!(fp64_new_factors), Goal::None)],
        )?,
        bls12_381.measure::<2>(
            &gpu,
            &modules,
            Chain::FixedFactor,
            &[("", launcher!(bls12_381_fixed_factor), PARITY)],
        )?,
        bls12_381.measure::<2>(&gpu, &modules, Chain::NewFactors, &[("", launcher!(bls12_381_new_factors), PARITY)])?,
    ];
    Ok(rows.concat())
}

/// A modulus, and a pair of numbers below it for each thread.
struct Field<const N: usize> {
    name: &'static str,
    modulus: BigUint,
    factors: [Vec<[u32; N]>; 2],
}

impl<const N: usize> Field<N> {
    /// The pairs are every pair of some edge values, and then random ones.
    fn new(name: &'static str, hex: &str) -> Result<Self> {
        let modulus = BigUint::parse_bytes(hex.as_bytes(), 16).context("the modulus is not in hex")?;
        let powers = [0, 1, 32, 52, 104, 208, modulus.bits() - 1].map(|bits| BigUint::from(1u32) << bits);
        let edges: Vec<_> =
            powers.iter().flat_map(|power| [words(&(power - 1u32)), words(&(&modulus - power))]).collect();
        let top = words::<N>(&modulus)[N - 1];
        let mut random = fastrand::Rng::with_seed(254);
        let mut number = || std::array::from_fn(|i| if i < N - 1 { random.u32(..) } else { random.u32(..top) });
        let pairs = edges.iter().flat_map(|&a| edges.iter().map(move |&b| (a, b)));
        let (a, b) = pairs.chain(std::iter::repeat_with(|| (number(), number()))).take(THREADS as usize).unzip();
        Ok(Self { name, modulus, factors: [a, b] })
    }

    /// A row for each of `ours`. The baseline is the kernel of CUDA C++ that has the first one's name, and is the last
    /// of `ALL` kernels.
    fn measure<const ALL: usize>(
        &self,
        gpu: &Gpu,
        [rust, cuda]: &[Module; 2],
        chain: Chain,
        ours: &[Contender<N>],
    ) -> Result<Vec<Row>> {
        let (work, [a, b]) = (format!("{}, {}", self.name, chain.name()), &self.factors);
        let factors = [&DeviceBuffer::from_slice(a)?, &DeviceBuffer::from_slice(b)?];
        let launch = |i: usize, out: &mut Numbers<N>| {
            let (launch, module) = ours.get(i).map_or((ours[0].1, cuda), |contender| (contender.1, rust));
            // SAFETY: each buffer has a number for each thread.
            anyhow::Ok(unsafe { launch(module, &gpu.stream, factors, out) }?)
        };
        let poison = vec![[u32::MAX; N]; a.len()];
        let mut out = DeviceBuffer::from_slice(&poison)?;
        let mut results = |i| {
            out.copy_from(&poison)?;
            launch(i, &mut out)?;
            let mut results = poison.clone();
            out.copy_to(&mut results)?;
            anyhow::Ok(results)
        };

        let baseline = results(ours.len())?;
        for i in 0..CHECKED {
            let expected = chain.expected(&self.modulus, N, BigUint::from_slice(&a[i]), BigUint::from_slice(&b[i]));
            ensure!(baseline[i] == words(&expected), "{work}: CUDA C++ is wrong for {:x?} and {:x?}", a[i], b[i]);
        }
        for (i, (suffix, ..)) in ours.iter().enumerate() {
            ensure!(results(i)? == baseline, "{work}{suffix}: our kernel is wrong");
        }

        let rates = gpu.time::<ALL>(9, |i| launch(i, &mut out))?.map(|time| f64::from(THREADS * STEPS) / time / 1e9);
        let theirs = rates[ours.len()];
        let row = |(&(suffix, _, goal), ours): (&Contender<N>, f64)| Row {
            work: format!("{work}{suffix}"),
            baseline: "nvcc, integer",
            unit: "G/s",
            ours,
            theirs,
            goal,
        };
        Ok(ours.iter().zip(rates).map(row).collect())
    }
}

#[derive(Clone, Copy)]
enum Chain {
    FixedFactor,
    NewFactors,
}

impl Chain {
    fn name(self) -> &'static str {
        match self {
            Self::FixedFactor => "fixed factor",
            Self::NewFactors => "new factors",
        }
    }

    fn expected(self, modulus: &BigUint, limbs: usize, mut x: BigUint, mut y: BigUint) -> BigUint {
        let inverse_radix = (BigUint::from(1u32) << (32 * limbs)).modinv(modulus).expect("the modulus is odd");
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

fn words<const N: usize>(number: &BigUint) -> [u32; N] {
    let mut digits = number.iter_u32_digits();
    std::array::from_fn(|_| digits.next().unwrap_or(0))
}
