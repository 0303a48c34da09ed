//! The list of deliberate differences from ptxas.

use std::fs;

use regex_lite::Regex;

/// The releases of ptxas that the list is exact for. Any other may have the quirks of each.
pub const RELEASES: [&str; 2] = ["13.0", "13.5"];

/// The contents of `deliberate.txt`.
pub struct Deliberate {
    reasons: Vec<String>,
    patterns: Vec<Regex>,
}

impl Deliberate {
    /// Reads the list, without the patterns that are for another release of ptxas. Panics if it is malformed.
    pub fn load(release: &str) -> Self {
        let text =
            fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/deliberate.txt")).expect("the list is read");
        let mut list = Self { reasons: Vec::new(), patterns: Vec::new() };
        for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            if line.starts_with(' ') {
                let (only, pattern) = match line.trim().strip_prefix("ptxas ").and_then(|rest| rest.split_once(": ")) {
                    Some((only, pattern)) => (Some(only), pattern),
                    None => (None, line.trim()),
                };
                if only.is_some_and(|only| only != release) && RELEASES.contains(&release) {
                    continue;
                }
                let pattern = Regex::new(&format!("^(?:{pattern})"));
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
