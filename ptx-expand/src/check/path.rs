//! Rust places as paths, and whether two of them can share memory.

use super::scope::Scopes;
use crate::error::{Range, Result};
use crate::syntax::{Linear, Name, Place, Root, Step};

/// A place, with its indices folded.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Path {
    pub root: String,
    pub steps: Vec<Key>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Key {
    Field(String),
    Index(Linear),
    Deref,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Relation {
    Distinct,
    /// One is the other, or part of it.
    Overlapping,
    /// They overlap if two indices turn out equal.
    Unknown,
}

impl Path {
    pub fn new(place: &Place, range: Range, scopes: &mut Scopes) -> Result<Self> {
        let root = match &place.root {
            Root::Name(Name { text, .. }) => text.clone(),
            Root::Number(_, literal) => literal.to_string(),
            Root::Path(tokens, _) => tokens.to_string(),
            Root::Constant(computed) | Root::Value(computed) => scopes.fold(&computed.spelling, range)?.unknown,
        };
        let key = |step: &Step| match step {
            Step::Field(_, name) => Ok(Key::Field(name.clone())),
            Step::Index(brackets, _, index) => scopes.fold(index, (*brackets).into()).map(Key::Index),
            Step::Deref(_) => Ok(Key::Deref),
        };
        Ok(Self { root, steps: place.steps.iter().map(key).collect::<Result<_>>()? })
    }

    /// The path less its field names and known offsets. Different paths of one outline are distinct.
    pub fn outline(&self) -> Vec<&str> {
        let keys = self.steps.iter().map(|key| match key {
            Key::Field(_) => ".",
            Key::Index(index) => &index.unknown,
            Key::Deref => "*",
        });
        keys.collect()
    }

    /// Whether this path goes through the pointer at `other`, which has the same root.
    pub fn follows(&self, other: &Self) -> bool {
        self.steps.strip_prefix(other.steps.as_slice()).is_some_and(|rest| rest.contains(&Key::Deref))
    }

    /// Whether writing this path could change `other`, which has the same root.
    pub fn affects(&self, other: &Self) -> Relation {
        // Rust dereferences before a field or an index unasked, so `*` says little about which part is meant.
        let is_part = |key: &&Key| **key != Key::Deref;
        let mut relation = Relation::Overlapping;
        for pair in self.steps.iter().filter(is_part).zip(other.steps.iter().filter(is_part)) {
            match pair {
                (Key::Index(a), Key::Index(b)) if a.unknown != b.unknown => relation = Relation::Unknown,
                (a, b) if a != b => return Relation::Distinct,
                _ => {}
            }
        }
        if self.follows(other) { Relation::Distinct } else { relation }
    }
}
