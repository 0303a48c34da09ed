//! Whether an access races with the earlier ones, and what to say if it does.

use ptx_model::decode::Scope;
use ptx_model::ops::lanes;

use super::agents::{Agents, Role};
use super::clock::Stamp;
use super::knowledge::{Knowledge, Sense};
use super::loads::LateLoads;
use super::shadow::{Page, Reads, Record, Shadow, pieces};
use crate::error::{FaultKind, Outcome, finding};
use crate::watch::{Manner, Touch};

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
    /// That of each access, but for its lane.
    record: Record,
    /// The agent of the threads, each of which follows its own accesses in any case.
    pub thread: u32,
    /// Those that it may overtake, if it is a copy.
    pub late_loads: Option<&'a LateLoads>,
    /// Recent answers of the clock: an agent, a time, and the lanes that are known then.
    answers: [Stamp; 8],
}

impl<'a> Judge<'a> {
    #[inline]
    pub fn new(agents: &'a Agents, knowledge: &'a Knowledge, manner: Manner, in_shared: bool, record: Record) -> Self {
        let agent = agents.all[record.stamp.agent as usize];
        let readers = if in_shared { agent.warp % agents.warps_per_block } else { 0 };
        let (is_async, thread) = (!matches!(agent.role, Role::Warp | Role::Copies), record.stamp.agent);
        let (late_loads, answers) = Default::default();
        Self { agents, knowledge, manner, in_shared, is_async, readers, record, thread, late_loads, answers }
    }

    /// Checks some accesses, and records them. `is_same` tells whether a lane stores the bits that are there already.
    pub fn check(&mut self, shadow: &mut Shadow, touches: &[Touch], is_same: &dyn Fn(usize) -> bool) -> Outcome {
        if let Some(page) = shadow.page_of_all(touches) {
            return self.check_page(page, touches, is_same);
        }
        for touch in touches {
            if let Some(page) = shadow.page_of_all(&[*touch]) {
                self.check_page(page, &[*touch], is_same)?;
                continue;
            }
            for touch in touch.by_lane() {
                for (address, len) in pieces(touch.address, touch.len) {
                    self.check_page(shadow.page(address, address | len), &[Touch { address, len, ..touch }], is_same)?;
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn check_page(&mut self, page: &mut Page, touches: &[Touch], is_same: &dyn Fn(usize) -> bool) -> Outcome {
        if self.manner == Manner::Load { self.read(page, touches) } else { self.write(page, touches, is_same) }
    }

    fn read(&mut self, page: &mut Page, touches: &[Touch]) -> Outcome {
        let (grain, set) = (page.grain(), 1 << self.readers);
        let (writes, read_by, reads) = page.for_reading(self.readers);
        for touch in touches {
            let (cells, element) = grain.touched(touch);
            for (index, write) in writes.get_mut(cells.clone()).unwrap_or_default().iter_mut().enumerate() {
                self.follow(write, touch.lanes << element(index))?;
            }
            for (index, (sets, reads)) in read_by[cells.clone()].iter_mut().zip(&mut reads[cells]).enumerate() {
                let own = touch.lanes << element(index);
                if *sets & set == 0 {
                    (*sets, reads[0], reads[1].stamp) = (*sets | set, self.record_of(own), Stamp::default());
                } else {
                    self.keep_read(reads, own);
                }
            }
        }
        Ok(())
    }

    fn write(&mut self, page: &mut Page, touches: &[Touch], is_same: &dyn Fn(usize) -> bool) -> Outcome {
        let grain = page.grain();
        let (writes, read_by, reads) = page.for_writing();
        for touch in touches {
            let (cells, element) = grain.touched(touch);
            let (writes, read_by) = (&mut writes[cells.clone()], read_by.get_mut(cells.clone()).unwrap_or_default());
            for first in lanes(touch.lanes) {
                for (index, write) in writes.iter_mut().enumerate() {
                    let lane = first + element(index);
                    let is_public = self.overwrite(write, 1 << lane, || is_same(lane))?;
                    *write = Record { is_public, ..self.record_of(1 << lane) };
                }
                for (index, (sets, write)) in read_by.iter_mut().zip(&*writes).enumerate() {
                    for set in lanes(std::mem::take(sets)) {
                        self.end_reads(&reads[set][cells.start + index], write.stamp.lanes, write.is_public)?;
                    }
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn record_of(&self, own: u32) -> Record {
        Record { stamp: Stamp { lanes: own, ..self.record.stamp }, ..self.record }
    }

    /// The lanes of an earlier access that don't happen before this one by the lanes `own`.
    #[inline(always)]
    fn unordered(&mut self, Stamp { agent, lanes, time }: Stamp, own: u32) -> u32 {
        let lanes = if agent == self.thread { lanes & !own } else { lanes };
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

    /// Checks that this read by the lanes `own` follows a write.
    #[inline(always)]
    pub fn follow(&mut self, write: &mut Record, own: u32) -> Outcome {
        if write.is_public {
            return Ok(());
        }
        // Of the lanes that read together, the writer itself needs no order.
        let own = if own == write.stamp.lanes { own } else { own & !write.stamp.lanes };
        let unordered = self.unordered(write.stamp, own);
        if unordered != 0 {
            if !self.are_strong(write) {
                return self.race(write, [unordered, own], true);
            }
            // What follows a strong read follows the write that it has seen.
            write.is_public = true;
        }
        if self.is_async && write.stamp.lanes != 0 { self.check_proxy(write, own) } else { Ok(()) }
    }

    fn check_proxy(&self, write: &Record, own: u32) -> Outcome {
        let unfenced =
            if self.role(write) == Role::Warp { self.knowledge.unknown(write.stamp, Sense::Fenced) } else { 0 };
        if unfenced == 0 {
            return Ok(());
        }
        let message =
            format!("a proxy fence is missing: the engine may not see what a thread has written to {}", self.memory());
        let help = "put `fence.proxy.async` after the write, before the barrier that leads to the read";
        self.report(message, help, write, [unfenced, own], true)
    }

    #[inline(always)]
    fn keep_read(&mut self, [first, latest]: &mut Reads, own: u32) {
        let Record { stamp: Stamp { agent, time, .. }, step, .. } = self.record;
        let is_alike = |other: &Record| (other.stamp.agent, other.stamp.time, other.step) == (agent, time, step);
        if is_alike(first) {
            first.stamp.lanes |= own;
        } else if is_alike(latest) {
            latest.stamp.lanes |= own;
        } else if self.unordered(first.stamp, own) == 0 {
            *first = self.record_of(own);
        } else {
            *latest = self.record_of(own);
        }
    }

    /// Checks that this write follows an `old` one, and tells whether it is public.
    #[inline(always)]
    fn overwrite(&mut self, old: &Record, own: u32, is_same: impl Fn() -> bool) -> Outcome<bool> {
        let (unordered, new) = (self.unordered(old.stamp, own), &self.record);
        if unordered == 0
            || self.are_strong(old)
            || old.is_public && old.scope.is_some() && new.scope.is_none()
            || self.role(old) != Role::Warp && self.refills(old)
        {
            // A plain read may guess the value that a compare-and-swap then checks.
            return Ok(self.manner == Manner::CompareAndSwap);
        }
        // Compilers let spare threads repeat the copies of others.
        let is_copy = self.role(new) != Role::Warp;
        if is_copy && (old.step, old.stamp.time) == (new.step, new.stamp.time) || is_same() {
            return Ok(!is_copy);
        }
        self.race(old, [unordered, own], true)
    }

    /// Checks that this write follows some reads, unless they may see it.
    #[inline(always)]
    fn end_reads(&mut self, reads: &Reads, own: u32, is_public: bool) -> Outcome {
        for read in reads.iter().filter(|read| read.stamp.lanes != 0) {
            let unordered = self.unordered(read.stamp, own);
            if unordered != 0 && !is_public && !self.are_strong(read) && !self.refills(read) {
                return self.race(read, [unordered, own], false);
            }
            if let Some(end) = self.late_loads.filter(|_| self.is_async).and_then(|late| late.end_of(read)) {
                self.check_overtaking(read, end, own)?;
            }
        }
        Ok(())
    }

    /// Checks that this engine's write follows a load that has ended only at the time `end`.
    fn check_overtaking(&self, load: &Record, end: u32, own: u32) -> Outcome {
        let Stamp { agent, lanes, .. } = load.stamp;
        let has_ended =
            agent == self.thread && end != u32::MAX || self.knowledge.known(agent, end, Sense::Executed) != 0;
        if has_ended || self.knowledge.unknown(load.stamp, Sense::Fenced) == 0 {
            return Ok(());
        }
        let message = "a proxy fence is missing: the engine may overwrite shared memory that a thread is still loading";
        let help = "put `fence.proxy.async` between the load and the arrival, or use the value before arriving";
        self.report(message.into(), help, load, [lanes, own], false)
    }

    fn memory(&self) -> &str {
        if self.in_shared { "shared memory" } else { "global memory" }
    }

    /// `lanes` has those of the earlier access that are at fault, and the later one's.
    #[cold]
    fn race<T>(&self, earlier: &Record, lanes: [u32; 2], is_write: bool) -> Outcome<T> {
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
        lanes: [u32; 2],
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
        let later = witness(&self.record, lanes[1], self.manner != Manner::Load, ", with no order between the two");
        finding(FaultKind::Race, message, [witness(earlier, lanes[0], is_write, ""), later], help)
    }
}
