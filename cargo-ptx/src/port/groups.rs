//! Finds the statements that must be one invocation, because they share a carry, a scope or a name.

use std::collections::HashMap;

use super::names::Declared;
use super::source::Statement;
use super::template::{self, Line, LineKind};

/// `statements` in order, cut wherever no later one needs anything from an earlier one.
pub fn of(statements: &[Statement]) -> Vec<&[Statement]> {
    let mut starts: Vec<usize> = Vec::new();
    let mut leftovers = Leftovers::default();
    for (index, statement) in statements.iter().enumerate() {
        let lines = statement.parts.as_ref().ok().and_then(|parts| template::lines(parts, 0).ok());
        if !statement.follows_another || lines.is_none() {
            leftovers = Leftovers::default();
        }
        let earliest = leftovers.take_in(index, &lines.unwrap_or_default());
        starts.push(index);
        starts.truncate(starts.partition_point(|&start| start <= earliest));
    }
    let ends = starts.iter().copied().skip(1).chain([statements.len()]);
    starts.iter().zip(ends).map(|(&start, end)| &statements[start..end]).collect()
}

/// What adjacent statements leave for the next one, each with the index of the statement that it comes from.
#[derive(Default)]
struct Leftovers {
    carry: Option<usize>,
    open_scopes: Vec<usize>,
    /// The registers and labels outside any scope. Those inside one are joined by its braces.
    names: HashMap<String, usize>,
}

impl Leftovers {
    /// Notes what statement `index` leaves, and returns the earliest statement that it needs, which may be itself.
    fn take_in(&mut self, index: usize, lines: &[Line]) -> usize {
        let (own, mut earliest) = (Declared::by(lines), index);
        for line in lines {
            let mut needs = |other: Option<usize>| earliest = earliest.min(other.unwrap_or(index));
            match line.kind {
                LineKind::Open => self.open_scopes.push(index),
                LineKind::Close => needs(self.open_scopes.pop()),
                LineKind::Declaration | LineKind::Label if self.open_scopes.is_empty() => {
                    self.names.extend(line.declarations().map(|(name, _)| (name.to_owned(), index)));
                }
                LineKind::Instruction => {
                    for name in line.names().filter(|name| !own.covers(name)) {
                        let array = name.trim_end_matches(|c: char| c.is_ascii_digit());
                        needs(self.names.get(name).or(self.names.get(array)).copied());
                    }
                    let effects = line.effects();
                    needs(self.carry.filter(|_| effects.reads_carry));
                    if effects.writes_carry {
                        self.carry = Some(index);
                    }
                }
                _ => {}
            }
        }
        earliest
    }
}
