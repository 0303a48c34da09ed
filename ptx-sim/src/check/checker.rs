//! What each event of a launch passes on, and to whom.

use std::collections::BTreeMap;
use std::ops::Range;

use ptx_model::decode::{Ordering, Scope};
use ptx_model::ops::lanes;
use rustc_hash::FxHashMap;

use super::agents::{Agents, Groups, Role, Threads};
use super::clock::Stamp;
use super::knowledge::{Knowledge, Phased};
use super::race::{Access, Judge};
use super::shadow::{Cell, Record, Shadow};
use crate::engines::QueueKind;
use crate::error::{Cause, FaultKind, Outcome, Witness};
use crate::watch::{Actor, Event, Manner, MbarrierAt, Touch, Tracking, Watcher};

/// The state of one kind of memory.
#[derive(Default)]
struct Memory {
    shadow: Shadow,
    /// What has been released at each address, for one block, one cluster or the GPU.
    released: FxHashMap<(usize, Domain), Knowledge>,
}

/// A cluster and a block in it, of which either may be [`ANY`].
type Domain = (u64, u64);
const ANY: u64 = u64::MAX;

#[derive(Default)]
struct Block {
    barriers: [Knowledge; 16],
    /// A barrier that doesn't wait for ended threads still follows what they have done.
    ended: Knowledge,
}

#[derive(Default)]
struct Mbarrier {
    phased: Phased,
    /// The agent of the copies that count on it.
    copies: u32,
    init: Record,
}

/// A warpgroup's products.
struct Products {
    agent: u32,
    /// Those that a warp may yet wait for, by number: the step, and what the four warps knew as they issued it.
    issued: BTreeMap<usize, (usize, Knowledge)>,
}

/// A cluster that is under way.
#[derive(Default)]
struct Cluster {
    warps: Vec<Threads>,
    blocks: Vec<Block>,
    barrier: Phased,
    mbarriers: FxHashMap<usize, Mbarrier>,
    /// By the warpgroup's first warp.
    products: FxHashMap<usize, Products>,
    addresses: Range<usize>,
    shared: Memory,
}

impl Cluster {
    /// Checks that no engine still reads the shared memory of the cluster with this rank, which has ended.
    fn check_idle(&self, cluster: u64) -> Outcome {
        let product =
            self.products.iter().find_map(|(&warp, products)| Some((warp, 0, products.issued.values().next()?.0)));
        let product = product.map(|found| (found, "a `wgmma`", "wait for it with `wgmma.wait_group`"));
        let copy = self.warps.iter().enumerate().find_map(|(warp, threads)| {
            let mut lanes = threads.groups.as_ref()?.iter().enumerate();
            lanes.find_map(|(lane, groups)| Some((warp, lane, groups[QueueKind::Bulk as usize].unread?.1)))
        });
        let copy =
            copy.map(|found| (found, "a copy", "commit it, and wait for it with `cp.async.bulk.wait_group.read`"));
        let Some(((warp, lane, step), what, help)) = product.or(copy) else { return Ok(()) };
        let (message, note) =
            (format!("the block ends while {what} may still read its shared memory"), "starts it".into());
        let witnesses = vec![Witness { cluster, warp, lane, step, note }];
        Err(Box::new(Cause { kind: FaultKind::Race, message, lane: None, witnesses, help: Some(help) }))
    }
}

pub(crate) struct Checker {
    blocks_per_cluster: usize,
    agents: Agents,
    clusters: FxHashMap<u64, Box<Cluster>>,
    global: Memory,
}

impl Checker {
    pub fn new(blocks_per_cluster: usize, warps_per_block: usize) -> Self {
        let (clusters, global) = Default::default();
        Self { blocks_per_cluster, agents: Agents::new(warps_per_block), clusters, global }
    }
}

impl Watcher for Checker {
    fn see(&mut self, actor: Actor, event: Event) -> Outcome {
        let Self { blocks_per_cluster, agents, clusters, global } = self;
        match event {
            Event::Start(addresses) => {
                let warps = 0..*blocks_per_cluster * agents.warps_per_block;
                let warps = warps.map(|warp| Threads::new(agents.add(Role::Warp, actor.cluster, warp))).collect();
                let blocks = (0..*blocks_per_cluster).map(|_| Block::default()).collect();
                clusters.insert(actor.cluster, Box::new(Cluster { warps, blocks, addresses, ..Cluster::default() }));
            }
            Event::End => {
                return clusters.remove(&actor.cluster).map_or(Ok(()), |cluster| cluster.check_idle(actor.cluster));
            }
            event => {
                let cluster = clusters.get_mut(&actor.cluster).expect("the cluster has started");
                return Scene { block: actor.warp / agents.warps_per_block, actor, agents, cluster, global }.see(event);
            }
        }
        Ok(())
    }
}

/// The checker, as one event needs it.
struct Scene<'a> {
    actor: Actor,
    block: usize,
    agents: &'a mut Agents,
    cluster: &'a mut Cluster,
    global: &'a mut Memory,
}

/// How many of the block, the cluster and the GPU a scope has.
fn levels(scope: Scope) -> usize {
    scope.min(Scope::Gpu) as usize + 1
}

fn acquires(ordering: Ordering) -> bool {
    matches!(ordering, Ordering::Acquire | Ordering::AcquireRelease | Ordering::Sequential)
}

fn releases(ordering: Ordering) -> bool {
    matches!(ordering, Ordering::Release | Ordering::AcquireRelease | Ordering::Sequential)
}

impl Scene<'_> {
    fn see(mut self, event: Event) -> Outcome {
        let (Actor { warp, lanes: mask, .. }, first_warp) = (self.actor, self.block * self.agents.warps_per_block);
        let Cluster { warps, blocks, barrier, mbarriers, .. } = &mut *self.cluster;
        let (threads, block) = (&mut warps[warp], &mut blocks[self.block]);
        match event {
            Event::Access(manner, ordering, scope, touches, is_same) => {
                return self.access(manner, ordering, scope, touches, is_same);
            }
            Event::Copy { tracking, reads, writes, reduces } => return self.copy(tracking, reads, writes, reduces),
            Event::FinishProducts { end, reads } => return self.finish_products(end, reads),
            Event::Fresh(Touch { mut address, mut len, .. }) => {
                while len > 0 {
                    let (cells, done) = self.global.shadow.cells(address, len);
                    cells.fill(Cell::default());
                    (address, len) = (address + done, len - done);
                }
            }
            Event::Fence(ordering, scope) => self.fence(ordering, scope),
            Event::AsyncProxyFence if mask == u32::MAX && threads.is_in_step => {
                let all = threads.release(mask).fenced();
                threads.acquire(mask, &all);
            }
            Event::AsyncProxyFence => lanes(mask).for_each(|lane| {
                threads.knowledge[lane] = threads.release(1 << lane).fenced();
                threads.is_in_step = false;
            }),
            Event::Meet if threads.is_in_step => {}
            Event::Meet => {
                let all = threads.release(mask);
                threads.acquire(mask, &all);
                threads.is_in_step = mask == u32::MAX;
            }
            Event::Exit => block.ended.learn(&threads.release(mask)),
            Event::BarrierArrive(id) => block.barriers[id].learn(&threads.release(mask)),
            Event::BarrierOpen(id, waiting) => {
                let mut all = std::mem::take(&mut block.barriers[id]);
                all.learn(&block.ended);
                lanes(waiting).for_each(|warp| warps[first_warp + warp].acquire(u32::MAX, &all));
            }
            Event::ClusterArrive { parity, releases: true } => {
                barrier.at(parity).released.learn(&threads.release(mask))
            }
            Event::ClusterArrive { parity, .. } => {
                for fences in threads.fences.iter().flat_map(|fences| lanes(mask).map(|lane| &fences[lane])) {
                    barrier.at(parity).released.learn(&fences.released[Scope::Cluster as usize]);
                }
            }
            Event::ClusterPass(parity) => {
                threads.acquire(mask, &barrier.at(parity).ended);
                blocks.iter().for_each(|block| threads.acquire(mask, &block.ended));
            }
            Event::MbarrierInit(at) => {
                let init = Record { stamp: threads.stamp(mask), step: self.actor.step as u32, ..Record::default() };
                let copies = self.agents.add(Role::Counted, self.actor.cluster, warp);
                mbarriers.insert(at.address, Mbarrier { phased: Phased::default(), copies, init });
            }
            Event::MbarrierArrive(at) => {
                let all = threads.release(mask);
                self.mbarrier(at)?.0.released.learn(&all);
            }
            Event::MbarrierPass(at) => {
                let all = self.mbarrier(at)?.0.ended.clone();
                self.cluster.warps[warp].acquire(mask, &all);
            }
            Event::ArriveAfterCopies(at) => {
                let (agent, groups) = (self.engines()[0], self.groups(QueueKind::Plain));
                groups.boundaries += 1;
                let copies = Knowledge::of(Stamp { agent, lanes: mask, time: groups.boundaries });
                let all = self.cluster.warps[warp].release(mask);
                let (phased, _) = self.mbarrier(at)?;
                [copies, all].iter().for_each(|news| phased.released.learn(news));
            }
            Event::Commit(kind) => {
                let groups = self.groups(kind);
                groups.boundaries += 1;
                groups.committed.push_back(groups.boundaries);
            }
            Event::WaitForCopies { kind, pending, only_reads } => self.wait_for_copies(kind, pending, only_reads),
            Event::IssueProduct => {
                let (all, number) = (threads.release(mask), threads.products);
                threads.products += 1;
                let step = self.actor.step;
                self.products().issued.entry(number).or_insert((step, Knowledge::default())).1.learn(&all);
            }
            Event::Start(_) | Event::End => unreachable!("the checker takes these itself"),
        }
        Ok(())
    }

    fn access(
        self,
        manner: Manner,
        ordering: Ordering,
        scope: Scope,
        touches: &[Touch],
        is_same: &dyn Fn(usize) -> bool,
    ) -> Outcome {
        let Self { actor, block, agents, cluster, global } = self;
        let (threads, mut judge) = (&mut cluster.warps[actor.warp], Judge::new(agents, manner, false));
        let in_shared = touches.first().is_some_and(|touch| cluster.addresses.contains(&touch.address));
        let (memory, scope) =
            (if in_shared { &mut cluster.shared } else { global }, Some(scope).filter(|_| ordering != Ordering::Weak));
        let domains = [(actor.cluster, block as u64), (actor.cluster, ANY), (ANY, ANY)];
        let domains = &domains[..scope.map_or(0, levels)];
        threads.is_in_step = false;
        for &touch in touches {
            let (lane, own) = (touch.lane, threads.stamp(1 << touch.lane));
            for (level, &domain) in domains.iter().enumerate().filter(|_| manner != Manner::Store) {
                match memory.released.get(&(touch.address, domain)) {
                    Some(found) if acquires(ordering) => threads.acquire(1 << lane, found),
                    Some(found) => threads.fences.get_or_insert_default()[lane].found[level].learn(found),
                    None => {}
                }
            }
            let record = Record { stamp: own, step: actor.step as u32, scope, is_public: false };
            let access =
                Access { record, knowledge: &threads.knowledge[lane], own, in_shared, is_same: &|| is_same(lane) };
            judge.check(&mut memory.shadow, touch, &access)?;
            if manner != Manner::Load && (releases(ordering) || scope.is_some() && threads.fences.is_some()) {
                let all = releases(ordering).then(|| threads.release(1 << lane));
                for (level, &domain) in domains.iter().enumerate() {
                    let news = all.as_ref().or(threads.fences.as_ref().map(|fences| &fences[lane].released[level]));
                    news.into_iter()
                        .for_each(|news| memory.released.entry((touch.address, domain)).or_default().learn(news));
                }
            }
        }
        Ok(())
    }

    fn fence(&mut self, ordering: Ordering, scope: Scope) {
        let threads = &mut self.cluster.warps[self.actor.warp];
        let mut fences = threads.fences.take().unwrap_or_default();
        for lane in lanes(self.actor.lanes) {
            for found in fences[lane].found[..levels(scope)].iter_mut().filter(|_| acquires(ordering)) {
                threads.acquire(1 << lane, &std::mem::take(found));
            }
            if releases(ordering) {
                fences[lane].released[..levels(scope)].fill(threads.release(1 << lane));
            }
        }
        threads.fences = Some(fences);
    }

    /// An mbarrier that the one acting lane uses, and the agent of its copies. The use must follow its `mbarrier.init`.
    fn mbarrier(&mut self, MbarrierAt { address, parity }: MbarrierAt) -> Outcome<(&mut Phased, u32)> {
        let (Actor { warp, lanes, step, .. }, Cluster { warps, mbarriers, .. }) = (self.actor, &mut *self.cluster);
        let (Mbarrier { phased, copies, init }, own) =
            (mbarriers.entry(address).or_default(), warps[warp].stamp(lanes));
        let (record, knowledge) = (
            Record { stamp: own, step: step as u32, ..Record::default() },
            &warps[warp].knowledge[lanes.trailing_zeros() as usize],
        );
        let access = Access { record, knowledge, own, in_shared: true, is_same: &|| false };
        Judge::new(self.agents, Manner::Load, false).read(&mut Cell { write: *init, ..Cell::default() }, &access)?;
        Ok((phased.at(parity), *copies))
    }

    /// The agents of the warp's `cp.async`s, of its bulk groups' reads, and of their writes.
    fn engines(&mut self) -> [u32; 3] {
        let Actor { cluster, warp, .. } = self.actor;
        let new = || [Role::Copies, Role::BulkReads, Role::BulkWrites].map(|role| self.agents.add(role, cluster, warp));
        *self.cluster.warps[warp].engines.get_or_insert_with(new)
    }

    /// Those of the one lane that acts.
    fn groups(&mut self, kind: QueueKind) -> &mut Groups {
        let lane = self.actor.lanes.trailing_zeros() as usize;
        &mut self.cluster.warps[self.actor.warp].groups.get_or_insert_default()[lane][kind as usize]
    }

    fn copy(mut self, tracking: Tracking, reads: &[Touch], writes: &[Touch], reduces: bool) -> Outcome {
        let Actor { warp, lanes, step, .. } = self.actor;
        let (agents, time) = match tracking {
            Tracking::Group(QueueKind::Plain) => ([self.engines()[0]; 2], self.groups(QueueKind::Plain).boundaries + 1),
            Tracking::Group(kind) => {
                let ([_, reads, writes], groups) = (self.engines(), self.groups(kind));
                groups.unread = Some((groups.boundaries + 1, step));
                ([reads, writes], groups.boundaries + 1)
            }
            Tracking::Mbarrier(at) => {
                let (phased, agent) = self.mbarrier(at)?;
                let time = phased.phases + 1;
                phased.released.learn(&Knowledge::of(Stamp { agent, lanes, time }));
                self.agents.all[agent as usize].warp = warp;
                ([agent; 2], time)
            }
        };
        let threads = &self.cluster.warps[warp];
        let (knowledge, own) = (threads.knowledge[lanes.trailing_zeros() as usize].clone(), threads.stamp(lanes));
        let is_async = !matches!(tracking, Tracking::Group(QueueKind::Plain));
        for (manner, touches, agent) in [(Manner::Load, reads, agents[0]), (Manner::Store, writes, agents[1])] {
            let scope = (reduces && manner == Manner::Store).then_some(Scope::Gpu);
            let record = Record { stamp: Stamp { agent, lanes, time }, step: step as u32, scope, is_public: false };
            let mut judge = Judge::new(self.agents, manner, is_async);
            for &touch in touches {
                let in_shared = self.cluster.addresses.contains(&touch.address);
                let shadow = if in_shared { &mut self.cluster.shared.shadow } else { &mut self.global.shadow };
                judge.check(
                    shadow,
                    touch,
                    &Access { record, knowledge: &knowledge, own, in_shared, is_same: &|| false },
                )?;
            }
        }
        Ok(())
    }

    fn wait_for_copies(&mut self, kind: QueueKind, pending: usize, only_reads: bool) {
        let (engines, lanes, Groups { committed, unread, .. }) = (self.engines(), self.actor.lanes, self.groups(kind));
        let Some(&time) = committed.iter().nth_back(pending) else { return };
        committed.drain(..committed.len() - pending - 1);
        unread.take_if(|(latest, _)| *latest <= time);
        let done = if kind == QueueKind::Plain { &engines[..1] } else { &engines[1..3 - usize::from(only_reads)] };
        done.iter().for_each(|&agent| {
            self.cluster.warps[self.actor.warp].acquire(lanes, &Knowledge::of(Stamp { agent, lanes, time }))
        });
    }

    fn products(&mut self) -> &mut Products {
        let first = self.actor.warp - self.actor.warp % self.agents.warps_per_block % 4;
        let new =
            || Products { agent: self.agents.add(Role::Products, self.actor.cluster, first), issued: BTreeMap::new() };
        self.cluster.products.entry(first).or_insert_with(new)
    }

    fn finish_products(mut self, end: usize, reads: &[(usize, Touch)]) -> Outcome {
        let products = self.products();
        let (agent, later) = (products.agent, products.issued.split_off(&end));
        let finished = std::mem::replace(&mut products.issued, later);
        let stamp = |end: usize| Stamp { agent, lanes: 1, time: end as u32 };
        let mut judge = Judge::new(self.agents, Manner::Load, true);
        for (number, touch) in reads {
            let Some((step, knowledge)) = finished.get(number) else { continue };
            let record = Record { stamp: stamp(number + 1), step: *step as u32, scope: None, is_public: false };
            let access = Access { record, knowledge, own: record.stamp, in_shared: true, is_same: &|| false };
            judge.check(&mut self.cluster.shared.shadow, *touch, &access)?;
        }
        self.cluster.warps[self.actor.warp].acquire(self.actor.lanes, &Knowledge::of(stamp(end)));
        Ok(())
    }
}
