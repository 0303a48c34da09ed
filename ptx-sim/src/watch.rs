//! The one interface through which a checker sees a launch. The machine tells it what happens, and knows no more of it.

use std::ops::Range;

use ptx_model::decode::{Ordering, Scope};

use crate::engines::QueueKind;
use crate::error::Outcome;

/// Some lanes of a warp, at a step.
#[derive(Clone, Copy)]
pub(crate) struct Actor {
    /// The rank of the cluster in the grid, and of the warp in the cluster.
    pub cluster: u64,
    pub warp: usize,
    pub lanes: u32,
    pub step: usize,
}

/// Bytes that one lane touches, by the host's addresses.
#[derive(Clone, Copy)]
pub(crate) struct Touch {
    pub lane: usize,
    pub address: usize,
    pub len: usize,
}

/// What a thread's own access does.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Manner {
    Load,
    Store,
    Atomic,
    CompareAndSwap,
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

pub(crate) enum Event<'a> {
    /// The cluster starts, and its shared memory has these addresses of the host's.
    Start(Range<usize>),
    End,
    /// An access to shared or global memory is about to happen. The function tells whether a lane stores the bits that
    /// are there already.
    Access(Manner, Ordering, Scope, &'a [Touch], &'a dyn Fn(usize) -> bool),
    /// `malloc` gives these bytes a new life.
    Fresh(Touch),
    Fence(Ordering, Scope),
    AsyncProxyFence,
    /// The lanes have met.
    Meet,
    Exit,
    BarrierArrive(usize),
    /// A barrier of the warp's block opens for this mask of its warps.
    BarrierOpen(usize, u32),
    /// With the parity of the cluster's barrier.
    ClusterArrive {
        parity: bool,
        releases: bool,
    },
    ClusterPass(bool),
    MbarrierInit(MbarrierAt),
    MbarrierArrive(MbarrierAt),
    MbarrierPass(MbarrierAt),
    /// `cp.async.mbarrier.arrive`.
    ArriveAfterCopies(MbarrierAt),
    /// One lane issues a copy.
    Copy {
        tracking: Tracking,
        reads: &'a [Touch],
        writes: &'a [Touch],
        reduces: bool,
    },
    Commit(QueueKind),
    WaitForCopies {
        kind: QueueKind,
        pending: usize,
        only_reads: bool,
    },
    IssueProduct,
    /// The warp has waited for its first `end` products, which have now read these bytes, each with its number.
    FinishProducts {
        end: usize,
        reads: &'a [(usize, Touch)],
    },
}

pub(crate) trait Watcher {
    /// An error ends the launch.
    fn see(&mut self, actor: Actor, event: Event) -> Outcome;
}
