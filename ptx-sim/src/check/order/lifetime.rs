//! A block must outlive each use of its shared memory, by an engine or by another block.
//!
//! The simulator keeps that memory until the whole cluster has ended, and then asks whether some thread of the block knew
//! of each such use.

use super::agents::Role;
use super::clock::Stamp;
use super::knowledge::{Knowledge, Sense};
use super::scene::Scene;
use super::shadow::Record;
use crate::error::{FaultKind, Outcome, finding};

pub(super) fn exit(scene: &mut Scene) {
    scene.threads().ended |= scene.actor.lanes;
    scene.cluster.blocks[scene.block].exit = scene.actor;
}

pub(super) fn check(scene: &mut Scene) -> Outcome {
    for (&warp, products) in &scene.cluster.products {
        if let Some(&(step, _)) = products.issued.values().next() {
            let record = Record::weak(Stamp { agent: products.agent, lanes: 1, time: 0 }, step);
            return report(scene, warp / scene.agents.warps_per_block, &record);
        }
    }
    for block in 0..scene.cluster.blocks.len() {
        let visits = std::mem::take(&mut scene.cluster.blocks[block].visits);
        let mut known = Knowledge::default();
        for threads in scene.warps_of(block).iter_mut().filter(|_| !visits.is_empty()) {
            known.learn(&threads.release(u32::MAX));
        }
        let unknown = visits.values().filter(|visit| known.unknown(visit.stamp, Sense::Executed) != 0);
        if let Some(visit) = unknown.min_by_key(|visit| (visit.stamp.agent, visit.stamp.lanes)) {
            return report(scene, block, visit);
        }
    }
    Ok(())
}

fn report(scene: &Scene, block: usize, visit: &Record) -> Outcome {
    let role = scene.agents.all[visit.stamp.agent as usize].role;
    let (who, note) = match role {
        Role::Warp => ("another", "uses it"),
        Role::Products => ("a `wgmma`", "starts the `wgmma`"),
        _ => ("a copy", "starts the copy"),
    };
    let exit = scene.cluster.blocks[block].exit.witness("is the last of that block to end");
    finding(
        FaultKind::Race,
        format!("a block may have ended while {who} still uses its shared memory"),
        [scene.agents.witness(visit, visit.stamp.lanes, note.into()), exit],
        role.wait().unwrap_or("end the kernel with the cluster's barrier"),
    )
}
