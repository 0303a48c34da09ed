//! Operands that may be one place though their spelling differs, and those that the block also reaches as memory.
//!
//! Only types can tell a harmless case from the rest, so most findings become an [`Obligation`] for rustc to check.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;

use super::bind::Group;
use super::path::{Key, Relation};
use super::resolve::RustItem;
use super::timing::Timing;
use crate::block::{Block, Expression, Obligation};
use crate::error::{Result, bail};
use crate::syntax::Root;

/// A place that an operand is, or that its expression reads.
#[derive(Clone, Copy)]
struct Reached<'a> {
    item: &'a RustItem,
    /// The place as far as it is Rust's, without a selector.
    expression: &'a Expression,
    timing: Timing,
    group: &'a Group<'a>,
}

impl Reached<'_> {
    fn is_operand(&self) -> bool {
        std::ptr::eq(self.item, &*self.group.uses[0].item)
    }
}

pub(super) fn find(block: &Block, groups: &[Group<'_>]) -> Result<Vec<Obligation>> {
    let mut places = Vec::new();
    for group in groups {
        let item = &*group.uses[0].item;
        places.push(Reached { item, expression: group.expression(), timing: group.timing, group });
        let timing = group.timing.as_reads();
        places.extend(item.mentions.iter().map(|item| Reached { item, expression: &item.expression, timing, group }));
    }
    stores_to_operands(block, groups, &places)?;
    // An obligation writes the place out again, away from the expression around it.
    places.retain(|place| place.is_operand() || !place.group.expression().expr.has_own_names);
    let mut obligations = raw_pointers(block, &places);
    places.retain(|place| {
        matches!(place.expression.expr.place.root, Root::Name(_) | Root::Path(..))
            && !place.group.expression().expr.has_call
    });
    obligations.extend(statics(&places)?);
    obligations.extend(union_fields(&places));
    obligations.extend(borrows(&places));
    Ok(obligations)
}

/// Refuses `st [&raw mut m], 5; mov d, m;`, and the same with `[p]` and then `*p` or `p.read()`.
fn stores_to_operands(block: &Block, groups: &[Group<'_>], places: &[Reached<'_>]) -> Result<()> {
    let by_root = places.iter().into_group_map_by(|place| &place.item.path.root);
    for group in groups {
        let stores = group.uses.iter().filter(|rust_use| rust_use.slot.is_written_through());
        let Some(first) = stores.map(|store| block.accesses[store.access].instruction).min() else { continue };
        let store = Timing { first_write: Some(first), last_write: Some(usize::MAX), last_read: None, ..group.timing };
        let address = &*group.uses[0].item;
        for source in std::iter::once(address).chain(&address.mentions) {
            let is_target = |place: &&&Reached<'_>| {
                let is_called = place.group.is_result_of_call() && !place.is_operand();
                let is_behind = place.item.path.follows(&source.path) || (is_called && std::ptr::eq(source, address));
                ((source.is_borrowed && !place.item.is_borrowed) || is_behind)
                    && store.precedes_read(place.timing)
                    && source.path.affects(&place.item.path) != Relation::Distinct
            };
            if let Some(place) = by_root.get(&source.path.root).and_then(|places| places.iter().find(is_target)) {
                bail!(
                    place.expression.expr.range,
                    "`{}` may have written this, but Rust reads it before the block starts; load it with `ld`, or split the block",
                    block.instructions[first].mnemonic
                );
            }
        }
    }
    Ok(())
}

/// A place behind a raw pointer may be any other such place, and any memory that an instruction reaches.
fn raw_pointers(block: &Block, places: &[Reached<'_>]) -> Vec<Obligation> {
    let first_store = block.instructions.iter().position(|instruction| instruction.effects.writes_memory);
    // An instruction that stops the thread would lose a write that waits for the block's end.
    let last_access = block.instructions.iter().rposition(|instruction| {
        instruction.effects.reads_memory || instruction.effects.writes_memory || instruction.effects.stops
    });
    let memory =
        Timing { first_write: first_store, last_read: last_access, has_loop: block.has_loop(), last_write: None };
    let mut pointers: BTreeMap<_, (Timing, &Reached<'_>)> = BTreeMap::new();
    for place in places.iter().filter(|place| !place.item.is_borrowed) {
        let steps = &place.item.path.steps[..place.expression.steps];
        if let Some(last) = steps.iter().rposition(|key| *key == Key::Deref) {
            let known = pointers.entry((&place.item.path.root, &steps[..last])).or_insert((place.timing, place));
            known.0 = known.0.merged(place.timing);
        }
    }
    let pointers = pointers.into_values().collect_vec();
    let written = pointers.iter().positions(|(timing, _)| timing.first_write.is_some()).collect_vec();
    // The results of one instruction, as in `ld.v2 {*p, *p.add(1)}`, have no order that could be lost.
    let disturbs = |writer: Timing, other: Timing| {
        let are_simultaneous = [writer.last_write, other.first_write, other.last_write] == [writer.first_write; 3];
        if are_simultaneous { writer.precedes_read(other) } else { writer.disturbs(other) }
    };
    let is_exposed = |&(index, (timing, _)): &(usize, &(Timing, &Reached<'_>))| {
        memory.precedes_read(*timing)
            || timing.precedes_read(memory)
            || written.iter().any(|&writer| writer != index && disturbs(pointers[writer].0, *timing))
    };
    let exposed = pointers.iter().enumerate().filter(is_exposed);
    exposed.flat_map(|(_, (_, place))| place.expression.pointers()).map(Obligation::Unaliased).collect()
}

/// A static has as many names as it has imports.
fn statics(places: &[Reached<'_>]) -> Result<Vec<Obligation>> {
    let named = places
        .iter()
        .filter_map(|place| Some((&place.item.path.root, (place.expression.expr.place.item_name()?, place))));
    let mut items: BTreeMap<_, (&str, Reached<'_>)> = BTreeMap::new();
    for (root, (name, place)) in named {
        let known = &mut items.entry(root).or_insert((name, *place)).1;
        known.timing = known.timing.merged(place.timing);
    }
    let mut obligations = Vec::new();
    for (root, (name, writer)) in items.iter().filter(|(_, (_, place))| place.timing.first_write.is_some()) {
        for (_, (other_name, other)) in
            items.iter().filter(|(own, (_, other))| *own != root && writer.timing.disturbs(other.timing))
        {
            if name == other_name {
                bail!(
                    other.expression.expr.range,
                    "the block writes `{name}` by another path; spell it one way throughout"
                );
            }
            obligations.push(Obligation::Apart {
                parent: None,
                places: [writer, other].map(|place| place.expression.prefix(0)),
            });
        }
    }
    Ok(obligations)
}

/// All the fields of a union overlap, so one pair of a value's fields shows whether it is one.
fn union_fields(places: &[Reached<'_>]) -> Vec<Obligation> {
    let mut parents: BTreeMap<_, BTreeMap<&str, (Timing, Expression)>> = BTreeMap::new();
    for place in places {
        let steps = &place.item.path.steps[..place.expression.steps];
        for (index, key) in steps.iter().enumerate() {
            if let Key::Field(field) = key
                && !field.starts_with(|first: char| first.is_ascii_digit())
            {
                let parent = steps[..index].iter().filter(|key| **key != Key::Deref).collect_vec();
                let fields = parents.entry((&place.item.path.root, parent)).or_default();
                let known = fields.entry(field).or_insert_with(|| (place.timing, place.expression.prefix(index + 1)));
                known.0 = known.0.merged(place.timing);
            }
        }
    }
    let pair = |fields: BTreeMap<&str, (Timing, Expression)>| {
        let written = fields.iter().filter(|(_, (timing, _))| timing.first_write.is_some());
        let ((_, (_, writer)), (_, (_, other))) = written
            .cartesian_product(&fields)
            .find(|(writer, other)| writer.0 != other.0 && writer.1.0.disturbs(other.1.0))?;
        Some(Obligation::Apart {
            parent: Some(writer.prefix(writer.steps - 1)),
            places: [writer.clone(), other.clone()],
        })
    };
    parents.into_values().filter_map(pair).collect()
}

/// `*r` or `r[0]` may be a variable that the block has written, if `r` borrows it.
fn borrows(places: &[Reached<'_>]) -> Vec<Obligation> {
    let writers = places.iter().filter(|place| place.timing.first_write.is_some());
    let writers = writers.sorted_by_key(|place| place.timing.first_write).unique_by(|place| &place.item.path.root);
    let (earliest, mut seen) = (writers.take(2).collect_vec(), HashSet::new());
    let is_late = |place: &&Reached<'_>| {
        let root = &place.item.path.root;
        place.expression.steps > 0
            && place.expression.expr.place.item_name().is_none()
            && earliest.iter().any(|writer| writer.item.path.root != *root && writer.timing.precedes_read(place.timing))
            && seen.insert(root.clone())
    };
    places
        .iter()
        .filter(is_late)
        .map(|place| Obligation::StillBorrowed(place.expression.prefix(place.expression.steps)))
        .collect()
}
