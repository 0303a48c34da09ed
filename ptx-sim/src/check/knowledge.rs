//! What is known to have happened, and the places where threads leave that for each other.

use std::rc::Rc;

use super::clock::{Clock, Stamp};

#[derive(Default)]
struct Clocks {
    all: Clock,
    /// What a proxy fence has followed, so that the engines see it too.
    fenced: Clock,
}

/// The accesses that happen before some point. Threads that know the same mostly share one of these.
#[derive(Clone, Default)]
pub(super) struct Knowledge(Option<Rc<Clocks>>);

impl Knowledge {
    pub fn of(stamp: Stamp) -> Self {
        Self(Some(Rc::new(Clocks { all: Clock::of(stamp), fenced: Clock::default() })))
    }

    /// A number that is the same for clones, as long as one of them lives.
    pub fn identity(&self) -> usize {
        self.0.as_ref().map_or(0, |clocks| Rc::as_ptr(clocks).addr())
    }

    pub fn learn(&mut self, other: &Self) {
        let (Some(ours), Some(theirs)) = (&self.0, &other.0) else {
            self.0 = self.0.take().or_else(|| other.0.clone());
            return;
        };
        if !Rc::ptr_eq(ours, theirs) {
            let joined = Clocks { all: ours.all.joined(&theirs.all), fenced: ours.fenced.joined(&theirs.fenced) };
            let same =
                [theirs, ours].into_iter().find(|known| known.all.is(&joined.all) && known.fenced.is(&joined.fenced));
            self.0 = Some(same.cloned().unwrap_or_else(|| Rc::new(joined)));
        }
    }

    /// The same, after a proxy fence.
    pub fn fenced(&self) -> Self {
        Self(self.0.as_ref().map(|clocks| Rc::new(Clocks { all: clocks.all.clone(), fenced: clocks.all.clone() })))
    }

    /// The lanes of `agent` whose doings up to `time` are known, or are known to the engines.
    pub fn known(&self, agent: u32, time: u32, to_engines: bool) -> u32 {
        self.0.as_ref().map_or(0, |clocks| if to_engines { &clocks.fenced } else { &clocks.all }.known(agent, time))
    }
}

/// A barrier with phases: what is released in one can be acquired once it has ended.
#[derive(Default)]
pub(super) struct Phased {
    /// How many have ended.
    pub phases: u32,
    pub released: Knowledge,
    pub ended: Knowledge,
}

impl Phased {
    /// Catches up with the barrier, whose phase now has this parity.
    pub fn at(&mut self, parity: bool) -> &mut Self {
        if (self.phases % 2 == 1) != parity {
            (self.phases, self.ended) = (self.phases + 1, self.released.clone());
        }
        self
    }
}
