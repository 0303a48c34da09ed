//! Those that access memory: warps, and the engines that work for them.

use std::collections::VecDeque;

use ptx_model::decode::Scope;
use smallvec::{SmallVec, smallvec};

use super::clock::Stamp;
use super::knowledge::Knowledge;
use super::loads::Loads;
use super::shadow::Record;
use crate::error::Witness;

/// What an agent is, which decides how one waits for it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Warp,
    /// A warp's `cp.async`s.
    Copies,
    /// The reads of a warp's bulk groups, and their writes.
    BulkReads,
    BulkWrites,
    /// The copies that count on one mbarrier.
    Counted,
    /// A warpgroup's `wgmma`s.
    Products,
}

impl Role {
    /// How to wait for an engine.
    pub fn wait(self) -> Option<&'static str> {
        Some(match self {
            Self::Warp => return None,
            Self::Copies => "commit the copy and wait with `cp.async.wait_group`; other threads then need a barrier",
            Self::BulkReads => {
                "commit the copy and wait with `cp.async.bulk.wait_group.read`; other threads then need a barrier"
            }
            Self::BulkWrites => "commit the copy and wait with `cp.async.bulk.wait_group`, with no `.read`",
            Self::Counted => "wait for the phase of the mbarrier that the copy counts on",
            Self::Products => "commit the product and wait with `wgmma.wait_group`; other threads then need a barrier",
        })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Agent {
    pub role: Role,
    pub cluster: u64,
    /// In the cluster. Where several warps share an agent, it is the one that has last given it work.
    pub warp: usize,
}

/// All that there have been in a launch. Number 0 is no agent.
pub(super) struct Agents {
    pub all: Vec<Agent>,
    pub warps_per_block: usize,
}

impl Agents {
    pub fn new(warps_per_block: usize) -> Self {
        Self { all: vec![Agent { role: Role::Warp, cluster: 0, warp: 0 }], warps_per_block }
    }

    pub fn add(&mut self, role: Role, cluster: u64, warp: usize) -> u32 {
        self.all.push(Agent { role, cluster, warp });
        self.all.len() as u32 - 1
    }

    /// The first of `lanes` at a recorded access.
    pub fn witness(&self, record: &Record, lanes: u32, note: String) -> Witness {
        let Agent { cluster, warp, .. } = self.all[record.stamp.agent as usize];
        Witness { cluster, warp, lane: lanes.trailing_zeros() as usize % 32, step: record.step as usize, note }
    }

    /// The narrowest scope that has both.
    pub fn scope_between(&self, first: u32, second: u32) -> Scope {
        match [first, second].map(|agent| self.all[agent as usize]) {
            [a, b] if a.cluster != b.cluster => Scope::Gpu,
            [a, b] if a.warp / self.warps_per_block != b.warp / self.warps_per_block => Scope::Cluster,
            _ => Scope::Block,
        }
    }
}

/// What a thread's fences and strong reads leave for later, for the block, the cluster and the GPU.
#[derive(Default)]
pub(super) struct Fences {
    /// What its latest release fence of that scope, or a wider one, has released.
    pub released: [Knowledge; 3],
    /// What its strong reads have found, which an acquire fence of that scope takes.
    pub found: [Knowledge; 3],
}

/// One thread's groups of copies of one kind. A copy's time is 1 more than the number of boundaries before it.
#[derive(Default)]
pub(super) struct Groups {
    pub boundaries: u32,
    /// The time of each group that has been committed, and may not have been waited for.
    pub committed: VecDeque<u32>,
}

/// The threads of one warp.
#[derive(Default)]
pub(super) struct Threads {
    pub agent: u32,
    time: u32,
    /// Each lane is in one of these, with the others that know the same. Mostly that is all of them.
    parts: SmallVec<[(u32, Knowledge); 2]>,
    /// Whether all lanes have met since the last access, and since any of them last learnt anything.
    pub is_in_step: bool,
    /// The lanes that have ended. They keep what they knew then.
    pub ended: u32,
    /// These are made when they are first needed.
    pub fences: Option<Box<[Fences; 32]>>,
    pub groups: Option<Box<[[Groups; 2]; 32]>>,
    pub engines: Option<[u32; 3]>,
    pub loads: Loads,
    /// How many `wgmma`s it has issued.
    pub products: usize,
    /// The last change of a lane's knowledge: what it was, what it learnt, and the result.
    last_lesson: [Knowledge; 3],
}

impl Threads {
    pub fn new(agent: u32) -> Self {
        Self { agent, time: 1, parts: smallvec![(u32::MAX, Knowledge::default())], ..Self::default() }
    }

    /// That of what the lanes do now.
    pub fn stamp(&self, lanes: u32) -> Stamp {
        Stamp { agent: self.agent, lanes, time: self.time }
    }

    /// The lanes that know the same as this one, and what that is.
    #[inline]
    pub fn part_of(&self, lane: usize) -> &(u32, Knowledge) {
        self.parts.iter().find(|(lanes, _)| lanes >> lane & 1 == 1).expect("each lane is in a part")
    }

    #[inline]
    pub fn knowledge(&self, lane: usize) -> &Knowledge {
        &self.part_of(lane).1
    }

    /// All that the lanes of `mask` have done and know. What they do next is not part of it.
    pub fn release(&mut self, mask: u32) -> Knowledge {
        let mut all = Knowledge::default();
        let stamp = self.release_into(mask, &mut all);
        all.with(&[stamp])
    }

    /// The same in two parts: what they know is added to `all`, and this gives what they have done.
    pub fn release_into(&mut self, mask: u32, all: &mut Knowledge) -> Stamp {
        let stamp = self.stamp(mask);
        self.parts.iter().filter(|(lanes, _)| lanes & mask != 0).for_each(|(_, known)| all.learn(known));
        self.tick();
        stamp
    }

    pub fn tick(&mut self) {
        self.time = self.time.saturating_add(1);
    }

    /// Adds `news` to what the lanes of `mask` know.
    pub fn acquire(&mut self, mask: u32, news: &Knowledge) {
        let (mut rest, is_in_step) = (mask, self.is_in_step && mask == u32::MAX);
        while rest != 0 {
            let (lanes, own) = self.part_of(rest.trailing_zeros() as usize).clone();
            let [before, learnt, after] = &mut self.last_lesson;
            if (own.identity(), news.identity()) != (before.identity(), learnt.identity()) {
                (*before, *learnt, *after) = (own.clone(), news.clone(), own);
                after.learn(news);
            }
            let after = after.clone();
            self.advance(lanes & rest, &after);
            rest &= !lanes;
        }
        self.is_in_step = is_in_step;
    }

    /// The same with no join, for knowledge that has all that those lanes know.
    pub fn advance(&mut self, mask: u32, all: &Knowledge) {
        self.is_in_step &= mask == u32::MAX;
        if let [(lanes, known)] = &mut self.parts[..]
            && *lanes == mask
        {
            return known.clone_from(all);
        }
        self.parts.retain(|(lanes, _)| {
            *lanes &= !mask;
            *lanes != 0
        });
        match self.parts.iter_mut().find(|(_, known)| known.identity() == all.identity()) {
            Some((lanes, _)) => *lanes |= mask,
            None => self.parts.push((mask, all.clone())),
        }
    }
}
