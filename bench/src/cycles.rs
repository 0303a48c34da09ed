//! The instructions whose cycles are measured, and the machine code that each becomes.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use ptx_build::internal::{Instruction, assemble, disassemble, functions, parse_listing};

/// How many more steps a chain has in the long build of the kernels than in the short one.
pub const EXTRA_STEPS: usize = 64;

/// An instruction that the kernels measure.
pub struct Form {
    /// The name of its kernel.
    pub kernel: String,
    /// Its PTX mnemonic.
    pub mnemonic: String,
    /// The machine instructions that one step takes, on average.
    pub sass: String,
}

/// The forms in the short and the long build of the kernels. It is an error if ptxas folded a chain.
pub fn forms(builds: [&str; 2]) -> Result<Vec<Form>> {
    let machine_code = |ptx| anyhow::Ok(parse_listing(&disassemble(&assemble(ptx)?.cubin)?));
    let listings = [machine_code(builds[0])?, machine_code(builds[1])?];
    let [short, long] = builds.map(functions);
    let kernels = short.iter().zip(&long).filter(|(function, _)| function.is_kernel);
    kernels
        .map(|(short, long)| {
            let (kernel, mnemonic) = (short.name.to_owned(), short.name.replace('_', "."));
            let uses = |body: &str| body.split_whitespace().filter(|word| *word == mnemonic).count();
            ensure!(uses(long.body) == uses(short.body) + EXTRA_STEPS, "{kernel} is not a chain of {mnemonic}");
            let [short, long] = listings.each_ref().map(|listing| {
                listing.iter().find(|code| code.name == kernel).map_or(&[][..], |code| &code.instructions)
            });
            ensure!(work(long) >= work(short) + EXTRA_STEPS, "ptxas folded the chain of {mnemonic}");
            Ok(Form { kernel, mnemonic, sass: one_step(short, long) })
        })
        .collect()
}

/// How many instructions do more than move a value.
fn work(code: &[Instruction]) -> usize {
    code.iter().filter(|instruction| !["MOV", "IMAD.MOV", "NOP"].iter().any(|idle| instruction.is(idle))).count()
}

/// What `long` has more of than `short`, for each extra step: `2 IMAD + IADD3`. A long sequence has no modifiers.
fn one_step(short: &[Instruction], long: &[Instruction]) -> String {
    let is_brief = long.len() <= short.len() + 6 * EXTRA_STEPS;
    let mut counts = BTreeMap::<&str, f64>::new();
    for (code, sign) in [(long, 1.0), (short, -1.0)] {
        for instruction in code {
            let name = if is_brief { &instruction.mnemonic } else { instruction.opcode() };
            *counts.entry(name).or_default() += sign / EXTRA_STEPS as f64;
        }
    }
    let rounded = counts.into_iter().map(|(name, count)| (name, (count * 4.0).round() / 4.0));
    let mut counts: Vec<_> = rounded.filter(|&(_, count)| count > 0.0).collect();
    counts.sort_by(|a, b| b.1.total_cmp(&a.1));
    let terms = counts.iter().map(|&(name, count)| if count == 1.0 { name.into() } else { format!("{count} {name}") });
    terms.collect::<Vec<_>>().join(" + ")
}
