//! All that is known of the order of a launch, and of each of its clusters.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::agents::{Agents, Role, Threads};
use super::clock::Stamp;
use super::knowledge::{Knowledge, Phased};
use super::loads::LateLoads;
use super::shadow::{Record, Shadow};
use crate::watch::Actor;

/// A cluster and a block in it, of which either may be [`ANY`].
pub(super) type Domain = (u64, u64);
pub(super) const ANY: u64 = u64::MAX;

/// The state of one kind of memory.
#[derive(Default)]
pub(super) struct Memory {
    pub shadow: Shadow,
    /// What has been released at each address, for one block, one cluster or the GPU.
    pub released: FxHashMap<(usize, Domain), Knowledge>,
}

#[derive(Default)]
pub(super) struct Block {
    /// What those at each barrier know, and what they have done. It is cheaper to join the two only when it opens.
    pub barriers: [(Knowledge, Vec<Stamp>); 16],
    /// The latest use of its shared memory by each engine and each other block, by the agent and its lanes.
    pub visits: FxHashMap<(u32, u32), Record>,
    /// The last of its threads to end.
    pub exit: Actor,
    /// What its fences for the tensor map at each address have followed.
    pub maps: FxHashMap<usize, Knowledge>,
}

#[derive(Default)]
pub(super) struct Mbarrier {
    /// What a wait acquires if it is relaxed, at `.cta`, and at `.cluster`.
    pub phased: Phased<[Knowledge; 3]>,
    /// The agent of the copies that count on it, and one whose time is the number of phases that a wait has seen end.
    pub copies: u32,
    pub sightings: u32,
    pub init: Record,
    /// The bytes that the present phase expects, and those that its copies bring, each with the last to add to them.
    pub expected: (i64, Option<Actor>),
    pub brought: (i64, Option<Actor>),
}

/// A warpgroup's products.
pub(super) struct Products {
    pub agent: u32,
    /// Those that a warp may yet wait for, by number: the step, and what the four warps knew as they issued it.
    pub issued: BTreeMap<usize, (usize, Knowledge)>,
}

/// A cluster that is under way.
#[derive(Default)]
pub(in crate::check) struct ClusterOrder {
    pub(super) warps: Vec<Threads>,
    pub(super) blocks: Vec<Block>,
    pub(super) barrier: Phased<Knowledge>,
    pub(super) mbarriers: FxHashMap<usize, Mbarrier>,
    /// By the warpgroup's first warp.
    pub(super) products: BTreeMap<usize, Products>,
    /// The host's addresses of its shared memory.
    pub(super) addresses: Range<usize>,
    pub(super) shared: Memory,
    pub(super) late_loads: LateLoads,
}

impl ClusterOrder {
    /// The rank of the block whose shared memory has this address, if any has.
    pub(super) fn owner(&self, address: usize) -> Option<usize> {
        let Self { addresses, blocks, .. } = self;
        addresses.contains(&address).then(|| (address - addresses.start) / (addresses.len() / blocks.len()))
    }

    /// Notes a use of memory that, if it is shared, its block must outlive.
    pub(super) fn visit(&mut self, address: usize, record: Record) {
        if let Some(owner) = self.owner(address) {
            self.blocks[owner].visits.insert((record.stamp.agent, record.stamp.lanes), record);
        }
    }
}

/// What outlasts the clusters.
pub(in crate::check) struct LaunchOrder {
    blocks_per_cluster: usize,
    pub(super) agents: Agents,
    pub(super) global: Memory,
}

impl LaunchOrder {
    pub fn new(blocks_per_cluster: usize, warps_per_block: usize) -> Self {
        Self { blocks_per_cluster, agents: Agents::new(warps_per_block), global: Memory::default() }
    }

    /// The cluster with this rank, whose shared memory has these addresses, at its start.
    pub fn start(&mut self, cluster: u64, addresses: Range<usize>) -> ClusterOrder {
        let warps = 0..self.blocks_per_cluster * self.agents.warps_per_block;
        let warps = warps.map(|warp| Threads::new(self.agents.add(Role::Warp, cluster, warp))).collect();
        let blocks = (0..self.blocks_per_cluster).map(|_| Block::default()).collect();
        ClusterOrder { warps, blocks, addresses, ..ClusterOrder::default() }
    }
}

/// Both, as one event needs them.
pub(super) struct Scene<'a> {
    pub actor: Actor,
    /// The rank of the actor's block in the cluster.
    pub block: usize,
    pub agents: &'a mut Agents,
    pub cluster: &'a mut ClusterOrder,
    pub global: &'a mut Memory,
}

impl Scene<'_> {
    /// The actor's warp.
    pub fn threads(&mut self) -> &mut Threads {
        &mut self.cluster.warps[self.actor.warp]
    }

    /// The warps of the block with this rank.
    pub fn warps_of(&mut self, block: usize) -> &mut [Threads] {
        &mut self.cluster.warps[block * self.agents.warps_per_block..][..self.agents.warps_per_block]
    }

    /// All that the actor has done and knows.
    pub fn release(&mut self) -> Knowledge {
        self.cluster.warps[self.actor.warp].release(self.actor.lanes)
    }

    pub fn acquire(&mut self, news: &Knowledge) {
        self.cluster.warps[self.actor.warp].acquire(self.actor.lanes, news);
    }

    /// That of what the actor does now.
    pub fn record(&self) -> Record {
        Record::weak(self.cluster.warps[self.actor.warp].stamp(self.actor.lanes), self.actor.step)
    }

    /// That of the actor's first lane.
    pub fn knowledge(&self) -> &Knowledge {
        self.cluster.warps[self.actor.warp].knowledge(self.actor.first_lane())
    }
}
