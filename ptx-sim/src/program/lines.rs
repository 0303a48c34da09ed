//! Where each step comes from, in the PTX and in its source.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::error::SourceLine;

/// A file's number, a line and a column.
type Position = [u32; 3];

/// Where a step is written.
#[derive(Clone, Default)]
pub(crate) struct Site {
    pub line: u32,
    pub text: Range<u32>,
    /// Its `.loc`, among those of [`Lines`].
    pub location: Option<u32>,
}

/// A module's `.file` and `.loc` directives.
#[derive(Default)]
pub(crate) struct Lines {
    files: FxHashMap<u32, String>,
    /// Each with the earlier one that it is inlined into.
    locations: Vec<(Position, Option<u32>)>,
    latest: FxHashMap<Position, u32>,
}

impl Lines {
    pub fn add_file(&mut self, number: u32, path: String) {
        self.files.insert(number, path);
    }

    pub fn add(&mut self, position: Position, inlined_at: Option<Position>) -> u32 {
        let caller = inlined_at.map(|at| self.latest.get(&at).copied().unwrap_or_else(|| self.add(at, None)));
        let index = self.locations.len() as u32;
        self.locations.push((position, caller));
        self.latest.insert(position, index);
        index
    }

    /// A location's line, and each line that it is inlined into. A line of 0 is the compiler's own, and is left out.
    pub fn chain(&self, location: Option<u32>) -> impl Iterator<Item = SourceLine> {
        let chain = std::iter::successors(location, |&index| self.locations[index as usize].1);
        chain.filter_map(|index| {
            let [file, line, column] = self.locations[index as usize].0;
            Some(SourceLine { file: self.files.get(&file).filter(|_| line != 0)?.clone(), line, column })
        })
    }
}
