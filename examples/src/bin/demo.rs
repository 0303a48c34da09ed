//! Runs every example on the CPU model, and with the `gpu` feature, on a GPU too.

use anyhow::{Context, Result};
use ptx_examples::{EXAMPLES, Machine};

fn main() -> Result<()> {
    run_all(&Machine::Cpu, 5_000)?;
    #[cfg(feature = "gpu")]
    run_all(&Machine::gpu()?, 100_000)?;
    Ok(())
}

fn run_all(machine: &Machine, count: u32) -> Result<()> {
    println!("On the {}, {count} inputs each, checked against plain Rust:", machine.name());
    for example in EXAMPLES {
        let sample = (example.run)(machine, count).with_context(|| format!("{} is wrong", example.name))?;
        println!("  {:<10}  ok  {sample}", example.name);
    }
    Ok(())
}
