//! Kernels in ordinary Rust against the same in CUDA C++.

use anyhow::{Result, ensure};
use cust::prelude::*;
use ptx_runtime::f16;
use ptx_runtime::math::FloatMath;

use crate::gpu::{Gpu, KERNELS};
use crate::report::{Goal, Row};

/// The size of the input and of the output: 256 MiB, several times the L2 cache.
const WORDS: usize = 1 << 26;
const SIDE: usize = 1 << 13;
const BODIES: usize = 132 * 4 * 256;
/// The numbers in a row of an activation.
const ROW: usize = 4096;

/// What the input's words hold. Floats are from −2 to 2.
#[derive(Clone, Copy)]
enum Data {
    Integers,
    Singles,
    Halves,
}

/// The input's numbers, by index.
type Numbers<'a> = &'a dyn Fn(usize) -> f64;

/// A kernel that takes a slice, an output and a size.
struct Case {
    work: &'static str,
    /// Ours, and the baseline.
    kernels: [&'static str; 2],
    data: Data,
    /// The words in an element of the slice.
    element: usize,
    size: usize,
    grid: (usize, usize),
    block: (u32, u32),
    /// How much it does, and the unit for 10⁹ of that in a second.
    amount: (usize, &'static str),
    /// The numbers of the output that are checked.
    checked: std::ops::Range<usize>,
    /// Number `i` of the output from the input's numbers, and by how much it may be off.
    expected: fn(Numbers<'_>, usize) -> (f64, f64),
    goal: Goal,
}

/// One word to a thread, read and written once.
const STREAMING: Case = Case {
    work: "",
    kernels: [""; 2],
    data: Data::Integers,
    element: 1,
    size: WORDS,
    grid: (WORDS / 256, 1),
    block: (256, 1),
    amount: (8 * WORDS, "GB/s"),
    checked: WORDS - 5000..WORDS,
    expected: |input, i| (input(i), 0.0),
    goal: Goal::AtLeast(0.95),
};

const STENCIL: Case = Case {
    work: "stencil",
    kernels: ["stencil"; 2],
    data: Data::Singles,
    size: SIDE,
    grid: (SIDE / 32, SIDE / 8),
    block: (32, 8),
    checked: WORDS - 2 * SIDE + 1..WORDS - SIDE - 1,
    expected: |input, i| {
        (0.5 * input(i) + 0.125 * [i - SIDE, i - 1, i + 1, i + SIDE].map(input).iter().sum::<f64>(), 1e-6)
    },
    ..STREAMING
};

const N_BODY: Case = Case {
    work: "n-body, with `mul_add`",
    kernels: ["n_body"; 2],
    data: Data::Singles,
    element: 4,
    size: BODIES,
    grid: (BODIES / 256, 1),
    amount: (BODIES * BODIES, "G/s"),
    checked: 4 * BODIES - 4..4 * BODIES - 1,
    expected: |input, i| {
        let pull = |other: usize| {
            let apart = |axis: usize| input(other * 4 + axis) - input(i / 4 * 4 + axis);
            apart(i % 4)
                * input(other * 4 + 3)
                * (0.01 + (0..3).map(|axis| apart(axis).powi(2)).sum::<f64>()).powf(-1.5)
        };
        ((0..BODIES).map(pull).sum(), 0.05)
    },
    ..STREAMING
};

/// A block to a row of `f16`.
const ACTIVATION: Case = Case {
    data: Data::Halves,
    element: 4,
    grid: (2 * WORDS / ROW, 1),
    checked: 2 * WORDS - 300..2 * WORDS,
    ..STREAMING
};

fn row(input: Numbers<'_>, i: usize) -> impl Iterator<Item = f64> {
    (i / ROW * ROW..).take(ROW).map(input)
}

/// Two roundings to `f16` may move a number this far.
fn as_half(exact: f64) -> (f64, f64) {
    (exact, exact.abs() * 1.1e-3 + 1e-7)
}

const CASES: [Case; 10] = [
    Case {
        work: "struct copy",
        kernels: ["struct_copy"; 2],
        element: 24,
        size: WORDS / 24,
        grid: (WORDS / 24 / 256 + 1, 1),
        checked: WORDS - 5000..WORDS / 24 * 24,
        ..STREAMING
    },
    STENCIL,
    Case {
        work: "histogram",
        kernels: ["histogram"; 2],
        grid: (132 * 8, 1),
        amount: (4 * WORDS, "GB/s"),
        checked: 254..256,
        expected: |input, bin| {
            let bytes = (0..WORDS).flat_map(|i| (input(i) as u32).to_le_bytes());
            (bytes.filter(|&byte| usize::from(byte) == bin).count() as f64, 0.0)
        },
        ..STREAMING
    },
    Case {
        work: "transpose",
        kernels: ["transpose"; 2],
        data: Data::Singles,
        size: SIDE,
        grid: (SIDE / 32, SIDE / 32),
        block: (32, 8),
        expected: |input, i| (input(i % SIDE * SIDE + i / SIDE), 0.0),
        ..STREAMING
    },
    Case {
        work: "scan",
        kernels: ["scan"; 2],
        expected: |input, i| ((i / 256 * 256..=i).map(input).sum::<f64>() % 2_f64.powi(32), 0.0),
        ..STREAMING
    },
    N_BODY,
    Case { work: "n-body, with `*` and `+`", kernels: ["n_body_unfused", "n_body"], goal: Goal::None, ..N_BODY },
    Case {
        work: "RMSNorm, f16",
        kernels: ["rms_norm"; 2],
        expected: |input, i| {
            as_half(input(i) * input(i % ROW) / (row(input, i).map(|x| x * x).sum::<f64>() / ROW as f64).sqrt())
        },
        ..ACTIVATION
    },
    Case {
        work: "softmax, f16",
        kernels: ["softmax"; 2],
        expected: |input, i| as_half(input(i).exp() / row(input, i).map(f64::exp).sum::<f64>()),
        ..ACTIVATION
    },
    Case {
        work: "GELU, f16",
        kernels: ["gelu"; 2],
        grid: (WORDS / 4 / 256, 1),
        expected: |input, i| as_half(input(i) * input(i).normcdf()),
        ..ACTIVATION
    },
];

impl Data {
    fn random(self, random: &mut fastrand::Rng) -> u32 {
        let mut float = || random.f32() * 4.0 - 2.0;
        match self {
            Self::Integers => random.u32(..),
            Self::Singles => float().to_bits(),
            Self::Halves => [0, 16].map(|shift| u32::from(f16::from_f32(float()).to_bits()) << shift).iter().sum(),
        }
    }

    fn number(self, words: &[u32], i: usize) -> f64 {
        match self {
            Self::Integers => words[i].into(),
            Self::Singles => f32::from_bits(words[i]).into(),
            Self::Halves => f16::from_bits((words[i / 2] >> (i % 2 * 16)) as u16).into(),
        }
    }
}

pub(crate) fn run() -> Result<Vec<Row>> {
    let gpu = Gpu::new()?;
    let modules = [gpu.load(KERNELS)?, gpu.load_cuda(include_str!("../cuda/ordinary.cu"))?];
    Ok(CASES.iter().map(|case| measure(&gpu, &modules, case)).collect::<Result<Vec<_>>>()?.concat())
}

fn measure(gpu: &Gpu, modules: &[Module; 2], case: &Case) -> Result<[Row; 2]> {
    let mut random = fastrand::Rng::with_seed(1);
    let words: Vec<u32> = std::iter::repeat_with(|| case.data.random(&mut random)).take(WORDS).collect();
    let (input, stream) = (DeviceBuffer::from_slice(&words)?, &gpu.stream);
    let [ours, theirs] = case.kernels;
    let contenders = [(0, ours), (0, &*format!("{ours}_checked")), (1, theirs)];
    let kernels = contenders
        .map(|(module, name)| modules[module].get_function(name))
        .into_iter()
        .collect::<Result<Vec<_>, _>>()?;
    let launch = |contender: usize, out: &DeviceBuffer<u32>| {
        let (kernel, grid) = (&kernels[contender], (case.grid.0 as u32, case.grid.1 as u32));
        let (from, to) = (input.as_device_ptr(), out.as_device_ptr());
        // SAFETY: each case's grid stays within the two buffers.
        unsafe { launch!(kernel<<<grid, case.block, 0, stream>>>(from, WORDS / case.element, to, case.size as u32))? };
        Ok(())
    };

    let expected: Vec<_> = case.checked.clone().map(|i| (case.expected)(&|i| case.data.number(&words, i), i)).collect();
    for (contender, language) in ["Rust", "checked Rust", "CUDA C++"].into_iter().enumerate() {
        let out = DeviceBuffer::from_slice(&vec![0_u32; WORDS])?;
        launch(contender, &out)?;
        let results = out.as_host_vec()?;
        for (i, (expected, tolerance)) in case.checked.clone().zip(&expected) {
            let got = case.data.number(&results, i);
            ensure!(
                (got - expected).abs() <= *tolerance,
                "{} in {language}: number {i} is {got}, not {expected}",
                case.work
            );
        }
    }
    let out = DeviceBuffer::from_slice(&words)?;
    let speed = |seconds: f64| case.amount.0 as f64 / seconds / 1e9;
    let [ours, checked, theirs] = gpu.time(21, |contender| launch(contender, &out))?.map(speed);
    let row =
        |work: String, ours: f64, goal: Goal| Row { work, baseline: "nvcc", unit: case.amount.1, ours, theirs, goal };
    Ok([row(case.work.into(), ours, case.goal), row(format!("{}, with bounds checks", case.work), checked, Goal::None)])
}
