//! Refuses operands whose spelling shows that they interfere with each other.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::bind::Group;
use super::path::Relation;
use super::resolve::RustItem;
use crate::block::Expression;
use crate::error::Error;

pub(super) struct Audit<'a> {
    /// The spellings that are taken for one name, though they come from different macros.
    pub merged: &'a HashSet<String>,
    /// More that must be.
    pub to_merge: Vec<String>,
    pub errors: Vec<Error>,
}

impl Audit<'_> {
    pub fn run(&mut self, groups: &[Group<'_>]) {
        let written = groups.iter().filter(|group| group.timing.first_write.is_some());
        let written: HashSet<&String> = written.map(|group| &group.path.root).collect();
        // Groups of one root and one outline are distinct, which spares comparing every element of an array with every other.
        let mut by_root: HashMap<&str, BTreeMap<_, Vec<&Group<'_>>>> = HashMap::new();
        let mut reported = HashSet::new();
        for (index, group) in groups.iter().enumerate().filter(|(_, group)| written.contains(&group.path.root)) {
            let (Expression { expr, signed, .. }, root) = (group.expression(), &group.path.root);
            let (len, call) = (group.uses[0].slot.len, expr.has_call.then_some(index));
            let outline = (group.path.outline(), group.context(), *signed, len, call);
            let outlines = by_root.entry(root).or_default();
            let mut others = outlines.iter().filter(|(other, _)| **other != outline).flat_map(|(_, groups)| groups);
            if !reported.contains(root)
                && let Some(error) = others.find_map(|earlier| self.conflict(earlier, group))
            {
                reported.insert(root);
                self.errors.push(error);
            }
            outlines.entry(outline).or_default().push(group);
        }
        for group in groups {
            for mention in &group.uses[0].item.mentions {
                let root = &mention.path.root;
                let mut written = by_root.get(root.as_str()).into_iter().flat_map(BTreeMap::values).flatten();
                let error = written.find_map(|written| stale(written, group, mention));
                self.errors.extend(error.filter(|_| reported.insert(root)));
            }
        }
    }

    fn conflict(&mut self, earlier: &Group<'_>, later: &Group<'_>) -> Option<Error> {
        let directed =
            [(earlier, later), (later, earlier)].into_iter().filter(|(writer, _)| writer.timing.first_write.is_some());
        let relation = directed
            .map(|(writer, other)| writer.path.affects(&other.path))
            .find(|relation| *relation != Relation::Distinct)?;
        let both_written = earlier.timing.first_write.is_some() && later.timing.first_write.is_some();
        let order_shows =
            both_written || earlier.timing.precedes_read(later.timing) || later.timing.precedes_read(earlier.timing);
        let root = &later.path.root;
        if earlier.context() != later.context() && !self.merged.contains(root) {
            self.to_merge.extend(order_shows.then(|| root.clone()));
            return None;
        }
        let is_value = |group: &Group<'_>| group.expression().signed || group.expression().expr.has_call;
        let message = match relation {
            _ if (is_value(earlier) || is_value(later)) && !order_shows => return None,
            Relation::Overlapping if earlier.path == later.path && (is_value(earlier) || is_value(later)) => {
                "Rust evaluates this apart from its other use, so one wouldn't see what the block writes to the other; copy it to a variable first"
            }
            _ if earlier.path.follows(&later.path) || later.path.follows(&earlier.path) => {
                "the block writes a pointer, but Rust follows it before the block starts; copy the pointer to another variable, or split the block"
            }
            Relation::Unknown => {
                "this may or may not be the same element as an earlier operand, and the block writes one of them; copy one to a variable first"
            }
            _ => {
                "this overlaps an earlier operand, and the block writes one of them; use the whole or its parts, not both"
            }
        };
        Some(Error::new(later.range(), message))
    }
}

/// An error if `reader` computes with the old value of something that the block writes.
fn stale(writer: &Group<'_>, reader: &Group<'_>, mention: &RustItem) -> Option<Error> {
    let (name, follows) = (mention.expression.expr.place.name(), writer.timing.precedes_read(reader.timing.as_reads()));
    let picks_a_place = reader.expression().is_place() && writer.context() == name.and_then(|name| name.context);
    let is_stale = writer.timing.first_write.is_some() && (picks_a_place || follows);
    // A call that is given the pointer may well read what is behind it.
    let may_look_behind = follows && reader.is_result_of_call();
    let is_reached = writer.path.affects(&mention.path) != Relation::Distinct
        || (may_look_behind && writer.path.follows(&mention.path));
    (is_stale && is_reached).then(|| {
        let text = name.map_or("this".into(), |name| format!("`{}`", name.text));
        Error::new(mention.expression.expr.range, format!("the block writes {text}, but this Rust expression is evaluated before the block; copy {text} to another variable, or split the block"))
    })
}
