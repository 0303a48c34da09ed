//! The list of cases.

use std::env;

use super::Device;

/// A kernel, the wrappers that it covers, and the check of its results.
pub struct Case {
    /// The kernel's name.
    pub name: &'static str,
    /// Where it is declared.
    pub module: &'static str,
    /// What it covers.
    pub claims: &'static [Claim],
    /// Whether the CPU model can't run it.
    pub needs_gpu: bool,
    /// Launches it, and panics if a result is wrong.
    pub run: fn(&dyn Device),
}

/// Says that a kernel calls some wrappers, and what they compile to.
pub struct Claim {
    /// Rust that names the wrappers.
    pub source: &'static str,
    /// The type that `T` stands for there.
    pub t: &'static str,
    /// Mnemonics and special registers, separated by spaces.
    pub instructions: &'static str,
}

inventory::collect!(Case);

impl Case {
    /// Its module and name, as in `bits::brev_u32`.
    pub fn path(&self) -> String {
        format!("{}::{}", self.module.split_once("::").map_or("", |(_, module)| module), self.name)
    }
}

/// The cases in order: all, or those whose paths contain the variable `CASES`.
pub fn cases() -> Vec<&'static Case> {
    let filter = env::var("CASES").unwrap_or_default();
    let mut cases: Vec<_> = inventory::iter::<Case>().filter(|case| case.path().contains(&filter)).collect();
    assert!(!cases.is_empty(), "no case has `{filter}` in its path");
    cases.sort_by_key(|case| case.path());
    cases
}
