//! The examples' host programs. Each runs the kernel of the same name in `kernels/`, on a GPU or on the CPU model, and
//! checks every result against plain Rust.

mod add128;
mod clz;
mod inputs;
mod machine;
mod mad_wide;
mod montgomery;
mod reduce;

use std::fmt::Debug;

use anyhow::{Result, bail};
pub use machine::Machine;

/// A host program.
pub struct Example {
    /// The name of its module.
    pub name: &'static str,
    /// Runs it on so many edge and random inputs, and checks them all. Returns one result, to show.
    pub run: fn(&Machine, u32) -> Result<String>,
}

/// All the examples.
pub const EXAMPLES: [Example; 5] = [
    Example { name: "mad_wide", run: mad_wide::run },
    Example { name: "add128", run: add128::run },
    Example { name: "clz", run: clz::run },
    Example { name: "montgomery", run: montgomery::run },
    Example { name: "reduce", run: reduce::run },
];

/// Fails on the first result that is not what `expected` gives for its index.
fn check<T: PartialEq + Debug>(results: &[T], expected: impl Fn(usize) -> T) -> Result<()> {
    match results.iter().enumerate().find(|(index, result)| **result != expected(*index)) {
        Some((index, result)) => bail!("result {index} is {result:x?}, but should be {:x?}", expected(index)),
        None => Ok(()),
    }
}

/// Runs the manual's examples as tests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../README.md")]
    mod readme {}
    #[doc = include_str!("../../docs/language.md")]
    mod language {}
    #[doc = include_str!("../../docs/kernels.md")]
    mod kernels {}
    #[doc = include_str!("../../docs/wrappers.md")]
    mod wrappers {}
    #[doc = include_str!("../../docs/equivalents.md")]
    mod equivalents {}
}
