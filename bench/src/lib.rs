//! The benchmarks. Each checks its results, then times us and a baseline in turn.

#[cfg(feature = "gpu")]
pub mod attention;
mod compile;
pub mod cycles;
#[cfg(feature = "gpu")]
pub mod gemm;
#[cfg(feature = "gpu")]
pub mod gpu;
#[cfg(feature = "gpu")]
mod montgomery;
#[cfg(feature = "gpu")]
mod ordinary;
pub mod report;
#[cfg(feature = "gpu")]
mod scalar;
mod simulator;
#[cfg(feature = "gpu")]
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
    #[cfg(feature = "gpu")]
    Benchmark { name: "scalar", run: scalar::run },
    #[cfg(feature = "gpu")]
    Benchmark { name: "ordinary", run: ordinary::run },
    #[cfg(feature = "gpu")]
    Benchmark { name: "montgomery", run: montgomery::run },
    #[cfg(feature = "gpu")]
    Benchmark { name: "gemm", run: gemm::run },
    #[cfg(feature = "gpu")]
    Benchmark { name: "attention", run: attention::run },
];
