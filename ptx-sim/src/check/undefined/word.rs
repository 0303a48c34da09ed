//! The undefined bits of one value, and where they come from.

use crate::error::{FaultKind, Outcome, Witness, finding};
use crate::watch::Actor;

#[derive(Clone, Copy, Default)]
pub(super) enum Reason {
    #[default]
    Shared,
    Local,
    Shuffle,
}

/// The instruction that first put undefined bits into a register.
#[derive(Clone, Copy, Default)]
pub(super) struct Origin {
    reason: Reason,
    warp: u16,
    lane: u8,
    step: u32,
    /// Whether they have been through arithmetic since, and so can't be padding.
    pub is_computed: bool,
}

impl Origin {
    pub fn new(reason: Reason, actor: Actor, lane: usize) -> Self {
        Self { reason, warp: actor.warp as u16, lane: lane as u8, step: actor.step as u32, is_computed: false }
    }

    pub fn computed(self) -> Self {
        Self { is_computed: true, ..self }
    }

    /// The report of a use by the first lane of `actor`.
    #[cold]
    pub fn report<T>(self, actor: Actor, usage: &str) -> Outcome<T> {
        let (source, help) = match self.reason {
            Reason::Shared => {
                ("shared memory that was never written", "write it first, with a barrier before the read")
            }
            Reason::Local => ("local memory that was never written", "write it first"),
            Reason::Shuffle => {
                ("a lane that takes no part in a shuffle", "put that lane in the mask, or drop its value")
            }
        };
        let (warp, lane, step) = (self.warp.into(), self.lane.into(), self.step as usize);
        let read = Witness { cluster: actor.cluster, warp, lane, step, note: "reads it".into() };
        let witnesses = (step != actor.step).then_some(read).into_iter().chain([actor.witness(usage)]);
        finding(FaultKind::Undefined, format!("a value is used that comes from {source}"), witnesses, help)
    }
}

/// The origin means nothing unless some bit is set.
#[derive(Clone, Copy, Default)]
pub(super) struct Word {
    pub undefined: u64,
    pub origin: Origin,
}

/// One in each lane.
pub(super) type Words = [Word; 32];

/// The origin of a result that has been made from `words`.
pub(super) fn blame(words: impl IntoIterator<Item = Word>, is_computed: bool) -> Origin {
    let origins = words.into_iter().filter(|word| word.undefined != 0).map(|word| word.origin);
    let origin = origins.min_by_key(|origin| !origin.is_computed).unwrap_or_default();
    if is_computed { origin.computed() } else { origin }
}
