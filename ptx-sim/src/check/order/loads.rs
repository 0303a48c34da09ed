//! Loads of shared memory that are still under way when their warp arrives at an mbarrier.
//!
//! By the memory model, a proxy fence must come between a thread's read and an engine's write. Most rings have none, and
//! are safe since they have used the values before they hand the stage back. But an arrival doesn't wait for a load, so
//! the engine can overtake one that nothing has waited for. Here, a load ends when its value or a later load's is used,
//! or at a fence or a barrier of the block or the cluster.

use std::collections::VecDeque;

use ptx_model::decode::Space;
use ptx_model::ops::Compute;
use rustc_hash::FxHashMap;

use super::shadow::Record;
use crate::program::Action;
use crate::watch::{Actor, Event, Manner};

/// Older loads are taken to have ended, which bounds the memory that they take.
const MOST_UNDER_WAY: usize = 256;
const MOST_LATE: usize = 1 << 16;

/// The agent, the time and the step of a load.
type Key = (u32, u32, u32);

fn key(load: &Record) -> Key {
    (load.stamp.agent, load.stamp.time, load.step)
}

/// The time at which each load has ended that was under way at an arrival. It is the largest until then.
#[derive(Default)]
pub(super) struct LateLoads(FxHashMap<Key, u32>);

impl LateLoads {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn end_of(&self, load: &Record) -> Option<u32> {
        self.0.get(&key(load)).copied()
    }
}

/// One warp's loads. They are numbered from 1, as they are issued.
#[derive(Default)]
pub(super) struct Loads {
    ended: usize,
    /// The number of the last that is among the late ones.
    late: usize,
    under_way: VecDeque<Key>,
    /// The load that each register's value comes from.
    registers: Vec<usize>,
}

impl Loads {
    /// `now` is the record of what the actor does.
    pub fn see(&mut self, late: &mut LateLoads, action: &Action, actor: Actor, now: Record, event: &Event) {
        let issued = self.ended + self.under_way.len();
        let end = match event {
            Event::Access(accesses) if (accesses.manner, accesses.space) == (Manner::Load, Space::Shared) => {
                self.under_way.push_back(key(&now));
                self.set_results(action, actor, issued + 1);
                issued.saturating_sub(MOST_UNDER_WAY)
            }
            _ if self.under_way.is_empty() => return,
            Event::Step(..) if actor.lanes != 0 => {
                let sources = action.inputs().iter().filter_map(|source| source.register());
                let latest = sources.filter_map(|it| self.registers.get(actor.frame + it.0 as usize)).copied().max();
                let is_mov = matches!(action, Action::Compute(it) if matches!(it.operation(), Compute::Repack(_)));
                self.set_results(action, actor, latest.filter(|_| is_mov).unwrap_or(0));
                latest.filter(|_| !is_mov).unwrap_or(0)
            }
            Event::MbarrierArrive(..) => {
                if late.0.len() > MOST_LATE {
                    late.0.clear();
                }
                let new = self.under_way.range(self.late.saturating_sub(self.ended)..);
                late.0.extend(new.map(|&key| (key, u32::MAX)));
                self.late = issued;
                return;
            }
            Event::Fence(..)
            | Event::AsyncProxyFence
            | Event::BarrierArrive(_)
            | Event::ClusterArrive { .. }
            | Event::Pass { .. } => issued,
            _ => return,
        };
        for key in self.under_way.drain(..end.saturating_sub(self.ended)) {
            self.ended += 1;
            if let Some(time) = (self.ended <= self.late).then(|| late.0.get_mut(&key)).flatten() {
                *time = now.stamp.time;
            }
        }
    }

    fn set_results(&mut self, action: &Action, actor: Actor, load: usize) {
        for index in action.outputs().map(|register| actor.frame + register.0 as usize) {
            self.registers.resize(self.registers.len().max(index + 1), 0);
            self.registers[index] = load;
        }
    }
}
