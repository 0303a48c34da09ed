//! The list of deliberate differences from ptxas.

use std::fs;

use regex_lite::Regex;

/// The contents of `deliberate.txt`.
pub struct Deliberate {
    reasons: Vec<String>,
    patterns: Vec<Regex>,
}

impl Deliberate {
    /// Reads the list, and panics if it is malformed.
    pub fn load() -> Self {
        let text =
            fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/deliberate.txt")).expect("the list is read");
        let mut list = Self { reasons: Vec::new(), patterns: Vec::new() };
        for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            if line.starts_with(' ') {
                let pattern = Regex::new(&format!("^(?:{})", line.trim()));
                list.patterns.push(pattern.unwrap_or_else(|error| panic!("deliberate.txt: {error}, in `{line}`")));
            } else {
                list.reasons.push(line.to_owned());
            }
        }
        list
    }

    /// What differs and why, in a sentence or two each.
    pub fn reasons(&self) -> &[String] {
        &self.reasons
    }

    pub(crate) fn patterns(&self) -> impl Iterator<Item = &str> {
        self.patterns.iter().map(Regex::as_str)
    }

    pub(crate) fn len(&self) -> usize {
        self.patterns.len()
    }

    /// The index of the first pattern that covers a difference.
    pub(crate) fn excuse(&self, difference: &str) -> Option<usize> {
        self.patterns.iter().position(|pattern| pattern.is_match(difference))
    }
}
