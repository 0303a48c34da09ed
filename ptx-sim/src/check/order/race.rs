//! Whether an access races with the earlier ones, and what to say if it does.

use ptx_model::decode::Scope;

use super::agents::{Agents, Role};
use super::clock::Stamp;
use super::knowledge::{Knowledge, Sense};
use super::shadow::{Record, Shadow};
use crate::error::{FaultKind, Outcome, finding};
use crate::watch::Manner;

/// Judges the accesses of lanes that know the same, at one instruction or in one piece of an engine's work.
pub(super) struct Judge<'a> {
    agents: &'a Agents,
    knowledge: &'a Knowledge,
    manner: Manner,
    in_shared: bool,
    /// Whether they go through the asynchronous proxy.
    is_async: bool,
    /// The set of readers that they belong to. In shared memory each of a block's warps has its own.
    readers: usize,
    /// The next access.
    pub record: Record,
    /// The accesses of its own thread, which it follows in any case.
    pub own: Stamp,
    /// Recent answers of the clock: an agent, a time, and the lanes that are known then.
    answers: [Stamp; 8],
}

impl<'a> Judge<'a> {
    #[inline]
    pub fn new(agents: &'a Agents, knowledge: &'a Knowledge, manner: Manner, in_shared: bool, record: Record) -> Self {
        let agent = agents.all[record.stamp.agent as usize];
        let readers = if in_shared { agent.warp % agents.warps_per_block } else { 0 };
        let (is_async, own) = (!matches!(agent.role, Role::Warp | Role::Copies), record.stamp);
        Self { agents, knowledge, manner, in_shared, is_async, readers, record, own, answers: Default::default() }
    }

    /// Checks an access, and records it. `is_same` tells whether it stores the bits that are there already.
    #[inline(always)]
    pub fn check(&mut self, shadow: &mut Shadow, address: usize, len: usize, is_same: impl Fn() -> bool) -> Outcome {
        shadow.visit(
            address,
            len,
            #[inline(always)]
            |page, cells| {
                if self.manner == Manner::Load {
                    page.make_room_for_reads(self.readers);
                    for cell in cells {
                        page.writes.get_mut(cell).map_or(Ok(()), |write| self.follow(write))?;
                        self.keep_read(&mut page.reads[self.readers][cell]);
                    }
                } else {
                    page.make_room_for_writes();
                    for cell in cells {
                        let write = self.overwrite(&page.writes[cell], &is_same)?;
                        for reads in page.reads.iter_mut().filter_map(|reads| reads.get_mut(cell)) {
                            self.end_reads(reads, write.is_public)?;
                        }
                        page.writes[cell] = write;
                    }
                }
                Ok(())
            },
        )
    }

    /// The lanes of an earlier access that don't happen before this one.
    #[inline(always)]
    fn unordered(&mut self, Stamp { agent, lanes, time }: Stamp) -> u32 {
        let lanes = if agent == self.own.agent { lanes & !self.own.lanes } else { lanes };
        if lanes == 0 {
            return 0;
        }
        let answer = &mut self.answers[agent as usize % 8];
        if (answer.agent, answer.time) != (agent, time) {
            *answer = Stamp { agent, time, lanes: self.knowledge.known(agent, time, Sense::Ordered) };
        }
        lanes & !answer.lanes
    }

    /// Whether both are strong, each in a scope that has the other.
    fn are_strong(&self, earlier: &Record) -> bool {
        let between = self.agents.scope_between(earlier.stamp.agent, self.record.stamp.agent);
        earlier.scope.min(self.record.scope) >= Some(between)
    }

    fn role(&self, record: &Record) -> Role {
        self.agents.all[record.stamp.agent as usize].role
    }

    /// Whether this is an engine's write, and the earlier access has been run. Rings of buffers hand a stage back to the
    /// engine with no more than that.
    fn refills(&self, earlier: &Record) -> bool {
        self.is_async && self.knowledge.unknown(earlier.stamp, Sense::Executed) == 0
    }

    /// Checks that this read follows a write.
    #[inline(always)]
    pub fn follow(&mut self, write: &mut Record) -> Outcome {
        if write.is_public {
            return Ok(());
        }
        let unordered = self.unordered(write.stamp);
        if unordered != 0 {
            if !self.are_strong(write) {
                return self.race(write, unordered, true);
            }
            // What follows a strong read follows the write that it has seen.
            write.is_public = true;
        }
        if self.is_async && write.stamp.lanes != 0 { self.check_proxy(write) } else { Ok(()) }
    }

    fn check_proxy(&self, write: &Record) -> Outcome {
        let unfenced =
            if self.role(write) == Role::Warp { self.knowledge.unknown(write.stamp, Sense::Fenced) } else { 0 };
        if unfenced == 0 {
            return Ok(());
        }
        let message =
            format!("a proxy fence is missing: the engine may not see what a thread has written to {}", self.memory());
        let help = "put `fence.proxy.async` after the write, before the barrier that leads to the read";
        self.report(message, help, write, unfenced, true)
    }

    #[inline(always)]
    fn keep_read(&mut self, [first, latest]: &mut [Record; 2]) {
        let read = self.record;
        let is_alike = |other: &Record| {
            (other.stamp.agent, other.stamp.time, other.step) == (read.stamp.agent, read.stamp.time, read.step)
        };
        if is_alike(first) {
            first.stamp.lanes |= read.stamp.lanes;
        } else if is_alike(latest) {
            latest.stamp.lanes |= read.stamp.lanes;
        } else if (first.stamp.agent, first.stamp.lanes) == (read.stamp.agent, read.stamp.lanes)
            || self.unordered(first.stamp) == 0
        {
            *first = read;
        } else {
            *latest = read;
        }
    }

    /// Checks that this write follows an `old` one, and gives its record.
    #[inline(always)]
    fn overwrite(&mut self, old: &Record, is_same: impl Fn() -> bool) -> Outcome<Record> {
        // A plain read may guess the value that a compare-and-swap then checks.
        let mut new = Record { is_public: self.manner == Manner::CompareAndSwap, ..self.record };
        let unordered = self.unordered(old.stamp);
        if unordered != 0
            && !self.are_strong(old)
            && !(old.is_public && old.scope.is_some() && new.scope.is_none())
            && !(self.role(old) != Role::Warp && self.refills(old))
        {
            // Compilers let spare threads repeat the copies of others.
            let is_copy = self.role(&new) != Role::Warp;
            if !(is_copy && old.step == new.step && old.stamp.time == new.stamp.time || is_same()) {
                return self.race(old, unordered, true);
            }
            new.is_public = !is_copy;
        }
        Ok(new)
    }

    /// Checks that this write follows some reads, unless they may see it, and forgets them.
    #[inline(always)]
    fn end_reads(&mut self, reads: &mut [Record; 2], is_public: bool) -> Outcome {
        for read in reads.iter_mut().filter(|read| read.stamp.lanes != 0) {
            let unordered = self.unordered(read.stamp);
            if unordered != 0 && !is_public && !self.are_strong(read) && !self.refills(read) {
                return self.race(read, unordered, false);
            }
            *read = Record::default();
        }
        Ok(())
    }

    fn memory(&self) -> &str {
        if self.in_shared { "shared memory" } else { "global memory" }
    }

    #[cold]
    fn race<T>(&self, earlier: &Record, lanes: u32, is_write: bool) -> Outcome<T> {
        let (theirs, ours) = (earlier.stamp.agent, self.record.stamp.agent);
        let [first, second] = [theirs, ours].map(|agent| self.agents.all[agent as usize]);
        let help = match (first.role.wait(), self.agents.scope_between(theirs, ours)) {
            _ if earlier.scope.is_some() && self.record.scope.is_some() => "give both a scope that has both threads",
            (Some(wait), _) => wait,
            (_, Scope::Block) if first.warp == second.warp => "put `bar.warp.sync` between them",
            (_, Scope::Block) => "put a barrier between them, or make both atomic",
            (_, Scope::Cluster) => "put the cluster's barrier between them, or a release and an acquire at `.cluster`",
            _ => "put a release and an acquire at `.gpu` between them, or make both atomic",
        };
        self.report(format!("a data race in {}", self.memory()), help, earlier, lanes, is_write)
    }

    #[cold]
    fn report<T>(
        &self,
        message: String,
        help: &'static str,
        earlier: &Record,
        lanes: u32,
        is_write: bool,
    ) -> Outcome<T> {
        let witness = |record: &Record, lanes: u32, is_write: bool, rest: &str| {
            let verb = if is_write { "writes" } else { "reads" };
            let note = match self.role(record) {
                Role::Warp => format!("{verb} it{rest}"),
                Role::Products => format!("starts a `wgmma` that {verb} it{rest}"),
                _ => format!("starts a copy that {verb} it{rest}"),
            };
            self.agents.witness(record, lanes, note)
        };
        // Of lanes that read together, one is named that is not the earlier thread itself.
        let (all, theirs) = (self.record.stamp.lanes, 1 << lanes.trailing_zeros());
        let ours = if all == theirs || earlier.stamp.agent != self.record.stamp.agent { all } else { all & !theirs };
        let later = witness(&self.record, ours, self.manner != Manner::Load, ", with no order between the two");
        finding(FaultKind::Race, message, [witness(earlier, lanes, is_write, ""), later], help)
    }
}
