//! The copies that a cluster has in flight.

use std::collections::{BTreeMap, VecDeque};

use super::transfer::Transfer;
use crate::error::Outcome;
use crate::sync::MbarrierRef;

/// A copy happens unasked when this many later ones wait behind it, which bounds the memory that they take.
const MOST_IN_FLIGHT: usize = 1024;

/// Each thread has groups of both kinds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum QueueKind {
    Plain,
    Bulk,
}

/// One thread's copies of one kind. They are numbered from 0, as they are issued.
#[derive(Default)]
struct Queue {
    transfers: VecDeque<Transfer>,
    /// How many have been completed, and how many have read their source.
    completed: usize,
    read: usize,
    /// Where each group that may still be in flight ends.
    groups: VecDeque<usize>,
}

impl Queue {
    fn issued(&self) -> usize {
        self.completed + self.transfers.len()
    }

    fn complete_up_to(&mut self, end: usize) -> bool {
        let count = end.saturating_sub(self.completed);
        self.transfers.drain(..count).for_each(Transfer::complete);
        self.completed += count;
        self.groups.drain(..self.groups.partition_point(|&group| group <= self.completed));
        count > 0
    }
}

/// What an mbarrier is told of.
enum Work {
    /// A transfer of this many bytes.
    Bytes(Transfer, i64),
    /// An arrival, once a thread has completed this many plain copies.
    Arrival { thread: usize, copies: usize },
}

#[derive(Default)]
pub(crate) struct Copies {
    /// By the thread's rank in the cluster.
    queues: BTreeMap<(usize, QueueKind), Queue>,
    signalled: VecDeque<(MbarrierRef, Work)>,
}

impl Copies {
    fn queue(&mut self, thread: usize, kind: QueueKind) -> &mut Queue {
        self.queues.entry((thread, kind)).or_default()
    }

    pub fn issue(&mut self, thread: usize, kind: QueueKind, transfer: Transfer) {
        let queue = self.queue(thread, kind);
        queue.transfers.push_back(transfer);
        queue.complete_up_to(queue.issued().saturating_sub(MOST_IN_FLIGHT));
    }

    pub fn commit(&mut self, thread: usize, kind: QueueKind) {
        let queue = self.queue(thread, kind);
        queue.groups.push_back(queue.issued());
        if queue.groups.len() > MOST_IN_FLIGHT {
            queue.complete_up_to(queue.groups[0]);
        }
    }

    /// Completes all but the `pending` latest groups, or only has them read. It tells whether memory was written.
    pub fn wait(&mut self, thread: usize, kind: QueueKind, pending: usize, only_reads: bool) -> bool {
        let queue = self.queue(thread, kind);
        let Some(&end) = queue.groups.iter().nth_back(pending) else { return false };
        if !only_reads {
            return queue.complete_up_to(end);
        }
        (queue.read.max(queue.completed)..end).for_each(|index| queue.transfers[index - queue.completed].read());
        queue.read = queue.read.max(end);
        false
    }

    /// Issues a transfer whose `bytes` count on `mbarrier`.
    pub fn issue_counted(&mut self, transfer: Transfer, bytes: usize, mbarrier: MbarrierRef) -> Outcome {
        self.signal(mbarrier, Work::Bytes(transfer, bytes as i64))
    }

    /// Arrives at `mbarrier` when the thread's plain copies so far are complete.
    pub fn arrive_after(&mut self, thread: usize, mbarrier: MbarrierRef) -> Outcome {
        let copies = self.queue(thread, QueueKind::Plain).issued();
        self.signal(mbarrier, Work::Arrival { thread, copies })
    }

    fn signal(&mut self, mbarrier: MbarrierRef, work: Work) -> Outcome {
        self.signalled.push_back((mbarrier, work));
        if self.signalled.len() > 16 * MOST_IN_FLIGHT {
            self.complete_for(self.signalled[0].0).map(drop)
        } else {
            Ok(())
        }
    }

    /// Does what `mbarrier` is to be told of, until its phase ends. It tells whether there was anything.
    pub fn complete_for(&mut self, mbarrier: MbarrierRef) -> Outcome<bool> {
        let (phase, before) = (mbarrier.state()?.phase, self.signalled.len());
        while mbarrier.state()?.phase == phase
            && let Some(index) = self.signalled.iter().position(|(target, _)| *target == mbarrier)
            && let Some((_, work)) = self.signalled.remove(index)
        {
            self.complete(mbarrier, work)?;
        }
        Ok(self.signalled.len() < before)
    }

    /// Does all that is in flight, since no thread will wait for it. It tells whether there was anything.
    pub fn complete_all(&mut self) -> bool {
        let mut had_any = !self.signalled.is_empty();
        while let Some((mbarrier, work)) = self.signalled.pop_front() {
            // With no one waiting, the mbarrier may have been invalidated by now.
            _ = self.complete(mbarrier, work);
        }
        for (_, mut queue) in std::mem::take(&mut self.queues) {
            had_any |= queue.complete_up_to(queue.issued());
        }
        had_any
    }

    fn complete(&mut self, mbarrier: MbarrierRef, work: Work) -> Outcome {
        match work {
            Work::Bytes(transfer, bytes) => {
                transfer.complete();
                mbarrier.add(0, 0, -bytes).map(drop)
            }
            Work::Arrival { thread, copies } => {
                self.queue(thread, QueueKind::Plain).complete_up_to(copies);
                mbarrier.add(0, -1, 0).map(drop)
            }
        }
    }
}
