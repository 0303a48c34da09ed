//! Comparing a kernel's results with plain Rust's.

use std::fmt::Debug;

use anyhow::{Result, bail};

/// Fails on the first result that is not what `expected` gives for its index.
pub fn check<T: PartialEq + Debug>(results: &[T], expected: impl Fn(usize) -> T) -> Result<()> {
    match results.iter().enumerate().find(|(index, result)| **result != expected(*index)) {
        Some((index, result)) => bail!("result {index} is {result:x?}, but should be {:x?}", expected(index)),
        None => Ok(()),
    }
}
