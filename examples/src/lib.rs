//! The examples' host programs. Each runs the kernel of the same name in `kernels/`, on a GPU or on the CPU model, and
//! checks every result against plain Rust.

mod add128;
mod clz;
mod inputs;
mod machine;
mod mad_wide;
mod montgomery;
mod reduce;
mod results;

use anyhow::Result;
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

/// Runs the manual's examples as tests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../README.md")]
    mod readme {}
    #[doc = include_str!("../../docs/guide.md")]
    mod guide {}
    #[doc = include_str!("../../docs/language.md")]
    mod language {}
    #[doc = include_str!("../../docs/porting.md")]
    mod porting {}
    #[doc = include_str!("../../docs/kernels.md")]
    mod kernels {}
    #[doc = include_str!("../../docs/wrappers.md")]
    mod wrappers {}
    #[doc = include_str!("../../docs/equivalents.md")]
    mod equivalents {}
}
