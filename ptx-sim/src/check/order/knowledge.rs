//! What is known to have happened, and the places where threads leave that for each other.

use std::rc::Rc;

use super::clock::{Clock, Stamp};

/// A sense in which something is known. Each has all that the one before it has.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Sense {
    /// A proxy fence has followed it, so that the engines see it too.
    Fenced,
    /// It happens before, in the memory model.
    #[default]
    Ordered,
    /// It has been run, as even a relaxed arrival shows, though what it wrote may not be visible.
    Executed,
}

/// The accesses that precede some point, in each [`Sense`]. Threads that know the same mostly share one of these.
#[derive(Clone, Default)]
pub(super) struct Knowledge(Option<Rc<[Clock; 3]>>);

impl Knowledge {
    pub fn of(stamp: Stamp) -> Self {
        let clock = Clock::of(stamp);
        Self(Some(Rc::new([Clock::default(), clock.clone(), clock])))
    }

    /// A number that is the same for clones, as long as one of them lives.
    #[inline]
    pub fn identity(&self) -> usize {
        self.0.as_ref().map_or(0, |clocks| Rc::as_ptr(clocks).addr())
    }

    pub fn learn(&mut self, other: &Self) {
        let (Some(ours), Some(theirs)) = (&self.0, &other.0) else {
            self.0 = self.0.take().or_else(|| other.0.clone());
            return;
        };
        if !Rc::ptr_eq(ours, theirs) {
            let ordered = ours[1].joined(&theirs[1]);
            let are_alike = ours[1].is(&ours[2]) && theirs[1].is(&theirs[2]);
            let executed = if are_alike { ordered.clone() } else { ours[2].joined(&theirs[2]) };
            let joined = [ours[0].joined(&theirs[0]), ordered, executed];
            let same = [theirs, ours].into_iter().find(|known| known.iter().zip(&joined).all(|(a, b)| a.is(b)));
            self.0 = Some(same.cloned().unwrap_or_else(|| Rc::new(joined)));
        }
    }

    /// The same, after a proxy fence.
    pub fn fenced(&self) -> Self {
        Self(self.0.as_ref().map(|clocks| Rc::new([1, 1, 2].map(|sense| clocks[sense].clone()))))
    }

    /// What is left of it when it is passed on with no ordering.
    pub fn unordered(&self) -> Self {
        Self(self.0.as_ref().map(|clocks| Rc::new([Clock::default(), Clock::default(), clocks[2].clone()])))
    }

    /// The lanes of `agent` whose doings up to `time` are known.
    #[inline]
    pub fn known(&self, agent: u32, time: u32, sense: Sense) -> u32 {
        self.0.as_ref().map_or(0, |clocks| clocks[sense as usize].known(agent, time))
    }

    /// The lanes of `stamp` that are not known.
    pub fn unknown(&self, stamp: Stamp, sense: Sense) -> u32 {
        stamp.lanes & !self.known(stamp.agent, stamp.time, sense)
    }
}

/// A barrier with phases: what is released in one can be acquired once it has ended.
#[derive(Default)]
pub(super) struct Phased<T> {
    /// How many have ended.
    pub phases: u32,
    pub released: T,
    pub ended: T,
}

impl<T: Clone> Phased<T> {
    /// Whether the barrier, whose phase now has this parity, is one phase further.
    pub fn is_behind(&self, parity: bool) -> bool {
        (self.phases % 2 == 1) != parity
    }

    /// Catches up with the barrier.
    pub fn at(&mut self, parity: bool) -> &mut Self {
        if self.is_behind(parity) {
            (self.phases, self.ended) = (self.phases + 1, self.released.clone());
        }
        self
    }
}
