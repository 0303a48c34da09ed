//! The full agreement run: `make agreement`.

use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;
use ptx_agreement::{Deliberate, Effort, Ptxas, RELEASES, Report, compare};
use ptx_isa::{Entry, Family, Row, families};

/// Compares what `ptx!` accepts with what ptxas assembles.
#[derive(Parser)]
struct Args {
    /// Files of the table, opcodes or names, such as `integer`, `cvt` or `cp.async`. The default is the whole table
    only: Vec<String>,
    /// Try only a sample, as `make test` does
    #[arg(long)]
    sample: bool,
    /// The seed of every random choice
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many statements to print for each kind of difference
    #[arg(long, default_value_t = 2)]
    examples: usize,
}

fn selects(filter: &str, family: &Family, entry: &Entry) -> bool {
    filter == family.file || entry.names.iter().any(|name| format!("{name}.").starts_with(&format!("{filter}.")))
}

fn main() -> ExitCode {
    let args = Args::parse();
    let known = |filter| families().iter().any(|f| f.entries.iter().any(|entry| selects(filter, f, entry)));
    if let Some(unknown) = args.only.iter().find(|filter| !known(filter)) {
        eprintln!("the table has no file or instruction named `{unknown}`");
        return ExitCode::FAILURE;
    }

    let effort = if args.sample { Effort::SAMPLE } else { Effort::FULL };
    let ptxas = Ptxas::find();
    let deliberate = Deliberate::load(ptxas.release());
    println!("ptxas {}, up to PTX {}", ptxas.release(), ptxas.newest());
    let mut total = Report::default();
    for family in families() {
        let wanted = |entry: &&Entry| args.only.is_empty() || args.only.iter().any(|only| selects(only, family, entry));
        let rows: Vec<&Row> = family.entries.iter().filter(wanted).flat_map(Entry::rows).collect();
        if !rows.is_empty() {
            let start = Instant::now();
            let report = compare(&rows, &effort, args.seed, &ptxas, &deliberate);
            print!("{}", report.differences(args.examples));
            println!("{}: {report} ({} s)", family.file, start.elapsed().as_secs());
            total.absorb(report);
        }
    }
    println!("in all: {total}");

    let is_whole = args.only.is_empty() && !args.sample && RELEASES.contains(&ptxas.release());
    let stale = if is_whole { total.stale(&deliberate) } else { Vec::new() };
    for pattern in &stale {
        println!("nothing differs like this, so remove it from deliberate.txt: {pattern}");
    }
    if total.agrees() && stale.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
