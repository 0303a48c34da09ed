//! The benchmarks. Each checks its results, then times us and a baseline in turn.

pub mod attention;
mod compile;
pub mod cycles;
pub mod gemm;
pub mod gpu;
mod montgomery;
mod ordinary;
pub mod report;
mod scalar;
mod simulator;
mod tensor;
pub mod timing;

use anyhow::Result;

use crate::report::Row;

/// Some related rows of the table.
pub struct Benchmark {
    /// What selects it on the command line.
    pub name: &'static str,
    /// Checks and measures. A wrong result is an error.
    pub run: fn() -> Result<Vec<Row>>,
}

/// Every benchmark that this build can run, in the table's order.
pub const BENCHMARKS: &[Benchmark] = &[
    Benchmark { name: "compile", run: compile::run },
    Benchmark { name: "simulator", run: simulator::run },
    Benchmark { name: "scalar", run: scalar::run },
    Benchmark { name: "ordinary", run: ordinary::run },
    Benchmark { name: "montgomery", run: montgomery::run },
    Benchmark { name: "gemm", run: gemm::run },
    Benchmark { name: "attention", run: attention::run },
];
