//! Counts what was tried, and groups what differed.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write};

use crate::Deliberate;
use crate::cases::Case;

/// How the macro differs from ptxas.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    Accepted,
    Lenient,
    Refused,
    NeedsMore,
    NeedsLess,
}

impl Fault {
    fn name(self) -> &'static str {
        match self {
            Self::Accepted => "accepted",
            Self::Lenient => "lenient",
            Self::Refused => "refused",
            Self::NeedsMore => "needs more",
            Self::NeedsLess => "needs less",
        }
    }

    fn meaning(self) -> &'static str {
        match self {
            Self::Accepted => "we accept, and ptxas refuses what we emit",
            Self::Lenient => "we accept, and ptxas refuses it as written",
            Self::Refused => "we refuse, and ptxas accepts",
            Self::NeedsMore => "ptxas needs a later target or version",
            Self::NeedsLess => "ptxas takes an earlier target or version",
        }
    }

    /// A difference as it is printed, and as the patterns of `deliberate.txt` see it.
    pub fn line(self, case: &Case, message: &str) -> String {
        let dot = if case.word.is_empty() { "" } else { " ." };
        let message = message.lines().next().unwrap_or_default();
        format!("{} ({}{dot}{}) {} # {message}", self.name(), case.change, case.word, case.statement)
    }
}

/// Differences that probably have one cause.
#[derive(Default)]
struct Group {
    lines: Vec<String>,
    words: BTreeSet<&'static str>,
}

/// The outcome of a comparison. It displays as a line of counts.
#[derive(Default)]
pub struct Report {
    /// How many forms of the table were tried.
    pub forms: usize,
    /// How many mutations of them were tried.
    pub mutants: usize,
    /// How many of both the macro accepted.
    pub accepted: usize,
    /// The patterns of the deliberate differences that were seen.
    excuses: BTreeSet<usize>,
    groups: BTreeMap<(&'static str, Fault, &'static str, String), Group>,
}

impl Report {
    pub(crate) fn note(&mut self, fault: Fault, case: &Case, message: &str, deliberate: &Deliberate) {
        let line = fault.line(case, message);
        if let Some(excuse) = deliberate.excuse(&line) {
            self.excuses.insert(excuse);
            return;
        }
        // Our own messages name the operand, which would split a group.
        let cause = if fault == Fault::Refused { "" } else { message.split(['\'', ';']).next().unwrap_or_default() };
        let group = self.groups.entry((case.opcode, fault, case.change, cause.to_owned())).or_default();
        group.lines.push(line);
        group.words.extend(Some(case.word).filter(|word| !word.is_empty()));
    }

    /// Adds the outcome of another comparison.
    pub fn absorb(&mut self, other: Self) {
        self.forms += other.forms;
        self.mutants += other.mutants;
        self.accepted += other.accepted;
        self.excuses.extend(other.excuses);
        for (key, group) in other.groups {
            self.groups.entry(key).or_default().lines.extend(group.lines);
        }
    }

    /// Whether every difference is a deliberate one.
    pub fn agrees(&self) -> bool {
        self.groups.is_empty()
    }

    /// The patterns of `deliberate` that covered nothing.
    pub fn stale<'a>(&self, deliberate: &'a Deliberate) -> Vec<&'a str> {
        let patterns = deliberate.patterns().enumerate();
        patterns.filter(|(index, _)| !self.excuses.contains(index)).map(|(_, pattern)| pattern).collect()
    }

    /// The unexplained differences, with up to `examples` statements from across each group.
    pub fn differences(&self, examples: usize) -> String {
        let mut out = String::new();
        for ((opcode, fault, ..), Group { lines, words }) in &self.groups {
            write!(out, "{opcode}: {} ({})", fault.meaning(), lines.len()).unwrap();
            words.iter().take(30).for_each(|word| write!(out, " .{word}").unwrap());
            out.push_str(if words.len() > 30 { " …\n" } else { "\n" });
            let spread = lines.iter().step_by(lines.len().div_ceil(examples.max(1)));
            spread.for_each(|line| writeln!(out, "    {line}").unwrap());
        }
        out
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { forms, mutants, accepted, .. } = self;
        let unexplained: usize = self.groups.values().map(|group| group.lines.len()).sum();
        write!(f, "{forms} forms and {mutants} mutants, {accepted} accepted; {unexplained} unexplained differences")
    }
}
