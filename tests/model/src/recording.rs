//! The hardware's results for the first rows of each case, in `recordings/`.
//!
//! A line has a mnemonic and a digest of all its cases' outputs. For an approximate instruction it has the outputs
//! themselves, since the model's need only be near them.

use crate::random::Random;
use crate::{Case, THREADS};

/// How many of a case's rows are recorded.
pub fn rows(case: &Case) -> usize {
    match case {
        _ if case.needs_launch => 8 * THREADS,
        _ if case.is_exact() => 128,
        _ => 48,
    }
}

/// What is recorded of a mnemonic's cases, given the outputs of each one's recorded rows.
pub fn summarise<'a>(results: impl IntoIterator<Item = (&'a Case, &'a [u128])>) -> Vec<u128> {
    let mut digest = Random::named("");
    for (case, outputs) in results {
        if !case.is_exact() {
            return outputs.to_vec();
        }
        for value in outputs.chunks(case.outputs.len()).flat_map(|row| case.canonical(row)) {
            digest = digest.absorb(value as u64).absorb((value >> 64) as u64);
        }
    }
    vec![(digest.next() >> 32).into()]
}

/// Values as hexadecimal words.
pub fn format(values: &[u128]) -> String {
    values.iter().map(|value| format!("{value:x}")).collect::<Vec<_>>().join(" ")
}

/// The inverse of [`format()`].
///
/// # Panics
///
/// If a word is not hexadecimal.
pub fn parse(text: &str) -> Vec<u128> {
    text.split_whitespace().map(|word| u128::from_str_radix(word, 16).expect("a hexadecimal word")).collect()
}
