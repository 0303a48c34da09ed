//! What compute-sanitizer finds in the kernels that the checks are tested on.

use std::process::Command;

use anyhow::{Context, Result};
use ptx_sim_tests::mistakes;
use rayon::prelude::*;

use crate::gpu::{Driver, Gpu};

const TOOLS: [&str; 4] = ["memcheck", "racecheck", "synccheck", "initcheck"];

/// Prints a line for each wrong kernel and each tool, with the first and the last line of what the tool says.
pub fn survey() -> Result<()> {
    let (program, all) = (std::env::current_exe()?, mistakes::all());
    let runs = TOOLS.iter().flat_map(|tool| all.iter().map(move |mistake| (mistake.name, tool)));
    runs.par_bridge().try_for_each(|(name, tool)| {
        let mut command = Command::new("compute-sanitizer");
        let output = command.args(["--tool", tool]).arg(&program).args(["mistake", name]).output();
        let text = String::from_utf8(output.context("compute-sanitizer can't be run")?.stdout)?;
        let mut lines = text.lines().skip(1).map(|line| line.trim_start_matches(['=', ' ']));
        let (first, last) = (lines.next().unwrap_or_default(), lines.last().unwrap_or_default());
        println!("{name}\t{tool}\t{first:.150}\t{last}");
        Ok(())
    })
}

/// Runs one wrong kernel on the GPU.
pub fn run(name: &str) -> Result<()> {
    let mistake =
        mistakes::all().into_iter().find(|mistake| mistake.name == name).context("there is no such kernel")?;
    let (driver, case) = (Driver::new()?, mistake.case(true, true));
    case.run(&mut Gpu::new(&driver, format!("{}\0", case.ptx).as_bytes())).map(drop)
}
