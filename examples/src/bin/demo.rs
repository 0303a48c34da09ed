//! Runs every example on the CPU model, and then on a GPU or the simulator.

use anyhow::{Context, Result};
use ptx_examples::{EXAMPLES, Machine};

fn main() -> Result<()> {
    run_all(&Machine::Cpu)?;
    run_all(&Machine::gpu()?)?;
    Ok(())
}

fn run_all(machine: &Machine) -> Result<()> {
    let count = if machine.is_hardware() { 100_000 } else { 5_000 };
    println!("On the {}, {count} inputs each, checked against plain Rust:", machine.name());
    for example in EXAMPLES {
        let sample = (example.run)(machine, count).with_context(|| format!("{} is wrong", example.name))?;
        println!("  {:<10}  ok  {sample}", example.name);
    }
    Ok(())
}
