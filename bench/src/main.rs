//! Runs the benchmarks and prints one table.

use std::process::ExitCode;

use clap::Parser;
use clap::builder::PossibleValuesParser;
use ptx_bench::{BENCHMARKS, report};

/// Checks each benchmark's results, then prints a table of medians and ratios.
#[derive(Parser)]
struct Args {
    /// The benchmarks to run; all of them by default.
    #[arg(value_parser = PossibleValuesParser::new(BENCHMARKS.iter().map(|benchmark| benchmark.name)))]
    only: Vec<String>,
}

fn main() -> ExitCode {
    let Args { only } = Args::parse();
    let mut rows = Vec::new();
    let mut status = ExitCode::SUCCESS;
    for benchmark in BENCHMARKS {
        if only.is_empty() || only.iter().any(|name| name == benchmark.name) {
            eprintln!("running {}", benchmark.name);
            match (benchmark.run)() {
                Ok(measured) => rows.extend(measured),
                Err(error) => {
                    eprintln!("error: {}: {error:#}", benchmark.name);
                    status = ExitCode::FAILURE;
                }
            }
        }
    }
    if let Ok(card) = ptx_bench::gpu::card() {
        println!("{card}\n");
    }
    println!("{}", report::table(&rows));
    status
}
