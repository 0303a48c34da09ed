//! Whether an access races with the earlier ones, and what to say if it does.

use ptx_model::decode::Scope;

use super::agents::{Agent, Agents, Role};
use super::clock::Stamp;
use super::knowledge::Knowledge;
use super::shadow::{Cell, Record, Shadow};
use crate::error::{Cause, FaultKind, Outcome, Witness};
use crate::watch::{Manner, Touch};

/// The accesses of one instruction, or of one engine's piece of work.
pub(super) struct Judge<'a> {
    agents: &'a Agents,
    manner: Manner,
    /// Whether they go through the asynchronous proxy.
    is_async: bool,
    /// The last answer of a clock: the knowledge, the agent and the time that it was about, and the known lanes.
    last: (Knowledge, (u32, u32), u32),
}

/// One of them.
pub(super) struct Access<'a> {
    pub record: Record,
    pub knowledge: &'a Knowledge,
    /// The accesses of its own thread, which it follows in any case.
    pub own: Stamp,
    pub in_shared: bool,
    /// Whether it stores the bits that are there already.
    pub is_same: &'a dyn Fn() -> bool,
}

impl<'a> Judge<'a> {
    pub fn new(agents: &'a Agents, manner: Manner, is_async: bool) -> Self {
        Self { agents, manner, is_async, last: Default::default() }
    }

    /// Checks an access to the bytes of `touch`, and records it.
    #[inline]
    pub fn check(
        &mut self,
        shadow: &mut Shadow,
        Touch { mut address, mut len, .. }: Touch,
        access: &Access,
    ) -> Outcome {
        while len > 0 {
            let (cells, done) = shadow.cells(address, len);
            for cell in cells {
                if self.manner == Manner::Load { self.read(cell, access)? } else { self.write(cell, access)? }
            }
            (address, len) = (address + done, len - done);
        }
        Ok(())
    }

    /// The lanes of an earlier access that don't happen before this one.
    #[inline]
    fn unordered(&mut self, Stamp { agent, lanes, time }: Stamp, access: &Access) -> u32 {
        let lanes = if agent == access.own.agent { lanes & !access.own.lanes } else { lanes };
        if lanes != 0 && (self.last.0.identity(), self.last.1) != (access.knowledge.identity(), (agent, time)) {
            self.last = (access.knowledge.clone(), (agent, time), access.knowledge.known(agent, time, false));
        }
        lanes & !self.last.2
    }

    /// Whether both are strong, each in a scope that has the other.
    fn are_strong(&self, earlier: &Record, later: &Record) -> bool {
        earlier.scope.min(later.scope) >= Some(self.agents.scope_between(earlier.stamp.agent, later.stamp.agent))
    }

    /// Checks a read of one cell, and records it.
    #[inline]
    pub fn read(&mut self, cell: &mut Cell, access: &Access) -> Outcome {
        let (write, read) = (&mut cell.write, &access.record);
        if write.stamp.lanes != 0 && !write.is_public {
            let unordered = self.unordered(write.stamp, access);
            if unordered != 0 && !self.are_strong(write, read) {
                return self.race(write, unordered, true, access);
            }
            // What follows a strong read follows the write that it has seen.
            write.is_public = unordered != 0;
            let Stamp { agent, lanes, time } = write.stamp;
            let needs_fence = self.is_async && access.in_shared && self.agents.all[agent as usize].role == Role::Warp;
            if needs_fence && lanes & !access.knowledge.known(agent, time, true) != 0 {
                let message =
                    "a proxy fence is missing: the engine may not see what a thread has written to shared memory";
                let help = "put `fence.proxy.async` after the write, before the barrier that leads to the read";
                return self.report(message.into(), help, write, lanes, true, access);
            }
        }
        let is_alike = |other: &Record| {
            (other.stamp.agent, other.stamp.time, other.step) == (read.stamp.agent, read.stamp.time, read.step)
        };
        match &mut cell.reads {
            [slot, _] | [_, slot] if is_alike(slot) => slot.stamp.lanes |= read.stamp.lanes,
            [first, _] if self.unordered(first.stamp, access) == 0 => *first = *read,
            [_, latest] => *latest = *read,
        }
        Ok(())
    }

    #[inline]
    fn write(&mut self, cell: &mut Cell, access: &Access) -> Outcome {
        let (old, mut new) = (&cell.write, access.record);
        // A plain read may guess the value that a compare-and-swap then checks.
        new.is_public = self.manner == Manner::CompareAndSwap;
        let unordered = self.unordered(old.stamp, access);
        if unordered != 0
            && !self.are_strong(old, &new)
            && !(old.is_public && old.scope.is_some() && new.scope.is_none())
        {
            // Compilers let spare threads repeat the copies of others.
            let is_copy = self.agents.all[new.stamp.agent as usize].role != Role::Warp;
            if !(is_copy && old.step == new.step || (access.is_same)()) {
                return self.race(old, unordered, true, access);
            }
            new.is_public = !is_copy;
        }
        for read in cell.reads.iter().filter(|_| !new.is_public) {
            let unordered = self.unordered(read.stamp, access);
            if unordered != 0 && !self.are_strong(read, &new) {
                return self.race(read, unordered, false, access);
            }
        }
        *cell = Cell { write: new, reads: Default::default() };
        Ok(())
    }

    #[cold]
    fn race(&self, earlier: &Record, lanes: u32, is_write: bool, access: &Access) -> Outcome {
        let (theirs, ours) = (earlier.stamp.agent, access.record.stamp.agent);
        let [first, second] = [theirs, ours].map(|agent| self.agents.all[agent as usize]);
        let help = match (first.role, self.agents.scope_between(theirs, ours)) {
            _ if earlier.scope.is_some() && access.record.scope.is_some() => "give both a scope that has both threads",
            (Role::Copies, _) => {
                "wait for the copy with `cp.async.wait_group`, and then, in other threads, for a barrier"
            }
            (Role::BulkReads, _) => {
                "wait for the copy with `cp.async.bulk.wait_group.read`, and then, in other threads, for a barrier"
            }
            (Role::BulkWrites, _) => "wait for the copy with `cp.async.bulk.wait_group`, with no `.read`",
            (Role::Counted, _) => "wait for the phase of the mbarrier that the copy counts on",
            (Role::Products, _) => {
                "wait for the product with `wgmma.wait_group`, and then, in other threads, for a barrier"
            }
            (_, Scope::Block) if first.warp == second.warp => "put `bar.warp.sync` between them",
            (_, Scope::Block) => "put a barrier between them, or make both atomic",
            (_, Scope::Cluster) => "put the cluster's barrier between them, or a release and an acquire at `.cluster`",
            _ => "put a release and an acquire at `.gpu` between them, or make both atomic",
        };
        let message = format!("a data race in {} memory", if access.in_shared { "shared" } else { "global" });
        self.report(message, help, earlier, lanes, is_write, access)
    }

    fn report(
        &self,
        message: String,
        help: &'static str,
        earlier: &Record,
        lanes: u32,
        is_write: bool,
        access: &Access,
    ) -> Outcome {
        let witness = |record: &Record, lanes: u32, is_write: bool, rest: &str| {
            let Agent { role, cluster, warp } = self.agents.all[record.stamp.agent as usize];
            let verb = if is_write { "writes" } else { "reads" };
            let note = match role {
                Role::Warp => format!("{verb} it{rest}"),
                Role::Products => format!("starts a `wgmma` that {verb} it{rest}"),
                _ => format!("starts a copy that {verb} it{rest}"),
            };
            Witness { cluster, warp, lane: lanes.trailing_zeros() as usize, step: record.step as usize, note }
        };
        let witnesses = vec![
            witness(earlier, lanes, is_write, ""),
            witness(
                &access.record,
                access.record.stamp.lanes,
                self.manner != Manner::Load,
                ", with no order between the two",
            ),
        ];
        Err(Box::new(Cause { kind: FaultKind::Race, message, lane: None, witnesses, help: Some(help) }))
    }
}
