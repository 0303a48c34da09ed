//! What a watcher is told, and by whom.

use std::ops::Range;

use ptx_model::decode::{Ordering, Scope, Space};
use ptx_model::ops::Lanes;

use super::touch::Touch;
use crate::engines::{Operand, QueueKind};
use crate::error::{Outcome, Witness};
use crate::program::Passed;
use crate::registers::Registers;

/// Some lanes of a warp, at a step.
#[derive(Clone, Copy, Default)]
pub(crate) struct Actor {
    /// The rank of the cluster in the grid, and of the warp in the cluster.
    pub cluster: u64,
    pub warp: usize,
    pub lanes: u32,
    pub step: usize,
    /// Where their function's registers start among the warp's.
    pub frame: usize,
}

impl Actor {
    pub fn first_lane(self) -> usize {
        self.lanes.trailing_zeros() as usize % 32
    }

    /// Its first lane, as a report names it.
    pub fn witness(self, note: impl Into<String>) -> Witness {
        Witness { cluster: self.cluster, warp: self.warp, lane: self.first_lane(), step: self.step, note: note.into() }
    }
}

/// What a thread's own access does.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Manner {
    Load,
    Store,
    Atomic,
    CompareAndSwap,
    /// `red`, which has no result, and so acquires nothing.
    Reduction,
}

/// The accesses of one instruction to shared, global or local memory.
pub(crate) struct Accesses<'a> {
    pub manner: Manner,
    pub ordering: Ordering,
    pub scope: Scope,
    pub space: Space,
    /// What [`Region::allocation`](crate::memory::Region::allocation) gives, if they are all in one.
    pub allocation: Option<u64>,
    pub touches: &'a [Touch],
    /// Whether a lane stores the bits that are there already.
    pub is_same: &'a dyn Fn(usize) -> bool,
}

impl<'a> Accesses<'a> {
    pub fn weak(manner: Manner, space: Space, touches: &'a [Touch]) -> Self {
        let (ordering, scope) = (Ordering::Weak, Scope::Block);
        Self { manner, ordering, scope, space, allocation: None, touches, is_same: &|_| false }
    }

    /// One touch for each lane, from the lowest lane up.
    #[inline]
    pub fn by_lane(&self) -> impl Iterator<Item = Touch> {
        self.touches.iter().flat_map(Touch::by_lane)
    }
}

/// An mbarrier's place, and the parity of its phase just before the event.
#[derive(Clone, Copy)]
pub(crate) struct MbarrierAt {
    pub address: usize,
    pub parity: bool,
}

/// How the end of a copy is learnt.
#[derive(Clone, Copy)]
pub(crate) enum Tracking {
    Group(QueueKind),
    Mbarrier(MbarrierAt),
}

/// A copy that one lane issues.
pub(crate) struct Copying<'a> {
    pub tracking: Tracking,
    pub reads: &'a [Touch],
    pub writes: &'a [Touch],
    pub reduces: bool,
}

/// Sixteen bytes of shared memory that the `wgmma` with this number has read.
pub(crate) struct ProductRead {
    pub number: usize,
    pub operand: Operand,
    pub address: usize,
}

/// The arguments or the results of a call, in a frame whose registers and local memory start at these places.
#[derive(Clone, Copy)]
pub(crate) struct Places<'a> {
    pub registers: usize,
    pub locals: usize,
    pub places: &'a [Passed],
}

pub(crate) enum Event<'a> {
    /// The cluster starts, and its shared memory has these addresses of the host's.
    Start(Range<usize>),
    End,
    /// The lanes are about to run their step, whose guard these lanes have read. It may be told more than once.
    Step(&'a Registers<'a>, u32),
    /// A collective or a product has these inputs, from lanes that may be at different steps.
    Joint(&'a [Actor], &'a [Lanes]),
    /// The lanes enter a function.
    Enter(Places<'a>),
    Pass {
        from: Places<'a>,
        to: Places<'a>,
    },
    /// These are about to happen.
    Access(&'a Accesses<'a>),
    /// `malloc` gives these bytes a new life.
    Fresh(Touch),
    Fence(Ordering, Scope),
    AsyncProxyFence,
    /// A fence for the tensor map at this address of global memory, and a copy's use of one.
    AcquireMap(usize),
    UseMap(usize),
    /// The lanes have met, at an instruction that orders their accesses.
    Meet,
    Exit,
    BarrierArrive(usize),
    /// A barrier of the warp's block opens for a mask of its warps.
    BarrierOpen {
        id: usize,
        waiting: u32,
        /// Whether it counts on warps that have ended.
        is_short: bool,
    },
    /// With the parity of the cluster's barrier.
    ClusterArrive {
        parity: bool,
        releases: bool,
    },
    ClusterPass(bool),
    MbarrierInit(MbarrierAt),
    /// The phase expects more bytes, or with a negative count is told that some have come.
    MbarrierExpect(MbarrierAt, i64),
    /// These have a scope unless they are relaxed.
    MbarrierArrive(MbarrierAt, Option<Scope>),
    MbarrierPass(MbarrierAt, Option<Scope>),
    /// `cp.async.mbarrier.arrive`.
    ArriveAfterCopies(MbarrierAt),
    Copy(&'a Copying<'a>),
    Commit(QueueKind),
    WaitForCopies {
        kind: QueueKind,
        pending: usize,
        only_reads: bool,
    },
    IssueProduct,
    /// The warp has waited for its first `end` products, which have now made these reads.
    FinishProducts {
        end: usize,
        reads: &'a [ProductRead],
    },
}

pub(crate) trait Watcher {
    /// An error ends the launch.
    fn see(&mut self, actor: Actor, event: Event) -> Outcome;

    /// Whether it wants each [`Event::Step`] from now on, which slows a launch down.
    fn follows_steps(&self) -> bool;
}
