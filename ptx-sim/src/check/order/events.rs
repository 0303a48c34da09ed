//! Hands each event to the rule that it falls under.

use ptx_model::decode::Space;

use super::scene::{ClusterOrder, LaunchOrder, Scene};
use super::{accesses, barriers, engines, lifetime, mbarriers};
use crate::error::Outcome;
use crate::watch::{Actor, Event};

impl LaunchOrder {
    #[inline]
    pub fn see(&mut self, cluster: &mut ClusterOrder, actor: Actor, event: &Event) -> Outcome {
        let block = if cluster.blocks.len() == 1 { 0 } else { actor.warp / self.agents.warps_per_block };
        let scene = &mut Scene { actor, block, agents: &mut self.agents, cluster, global: &mut self.global };
        match *event {
            Event::Access(accesses) if accesses.space != Space::Local => accesses::check(scene, accesses)?,
            Event::Fresh(touch) => scene.global.shadow.clear(touch.address, touch.len),
            Event::Fence(ordering, scope) => accesses::fence(scene, ordering, scope),

            Event::Meet => barriers::meet(scene),
            Event::BarrierArrive(id) => barriers::arrive(scene, id),
            Event::BarrierOpen { id, waiting, is_short } => barriers::open(scene, id, waiting, is_short),
            Event::ClusterArrive { parity, releases } => barriers::arrive_in_cluster(scene, parity, releases),
            Event::ClusterPass(parity) => barriers::pass_in_cluster(scene, parity),

            Event::MbarrierInit(at) => mbarriers::init(scene, at),
            Event::MbarrierExpect(at, bytes) => mbarriers::expect(scene, at, bytes)?,
            Event::MbarrierArrive(at, scope) => mbarriers::arrive(scene, at, scope)?,
            Event::MbarrierPass(at, scope) => mbarriers::pass(scene, at, scope)?,

            Event::AsyncProxyFence => engines::fence_proxy(scene),
            Event::AcquireMap(address) => engines::acquire_map(scene, address),
            Event::UseMap(address) => engines::use_map(scene, address)?,
            Event::Copy(copy) => engines::copy(scene, copy)?,
            Event::ArriveAfterCopies(at) => engines::arrive_after_copies(scene, at)?,
            Event::Commit(kind) => engines::commit(scene, kind),
            Event::WaitForCopies { kind, pending, only_reads } => engines::wait(scene, kind, pending, only_reads),
            Event::IssueProduct => engines::issue_product(scene),
            Event::FinishProducts { end, reads } => engines::finish_products(scene, end, reads)?,

            Event::Exit => lifetime::exit(scene),
            Event::End => lifetime::check(scene)?,
            _ => {}
        }
        Ok(())
    }
}
