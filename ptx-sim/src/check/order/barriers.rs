//! What the barriers of a warp, a block and a cluster pass on.

use ptx_model::decode::Scope;
use ptx_model::ops::lanes;

use super::scene::Scene;

pub(super) fn meet(scene: &mut Scene) {
    if !scene.threads().is_in_step {
        let all = scene.release();
        let (mask, threads) = (scene.actor.lanes, scene.threads());
        threads.advance(mask, &all);
        threads.is_in_step = mask == u32::MAX;
    }
}

/// A barrier that doesn't wait for ended threads still follows what they have done.
pub(super) fn arrive(scene: &mut Scene, id: usize) {
    let (all, stamps) = &mut scene.cluster.blocks[scene.block].barriers[id];
    let threads = &mut scene.cluster.warps[scene.actor.warp];
    stamps.push(threads.release_into(scene.actor.lanes | threads.ended, all));
}

pub(super) fn open(scene: &mut Scene, id: usize, waiting: u32, is_short: bool) {
    let (known, stamps) = &mut scene.cluster.blocks[scene.block].barriers[id];
    let mut all = std::mem::take(known).with(stamps);
    stamps.clear();
    let warps = scene.warps_of(scene.block);
    for threads in warps.iter_mut().filter(|threads| is_short && threads.ended != 0) {
        all.learn(&threads.release(threads.ended));
    }
    for warp in lanes(waiting) {
        let running = !warps[warp].ended;
        warps[warp].advance(running, &all);
    }
}

pub(super) fn arrive_in_cluster(scene: &mut Scene, parity: bool, releases: bool) {
    let (mask, all) = (scene.actor.lanes, scene.release());
    let released = &mut scene.cluster.barrier.at(parity).released;
    released.learn(&if releases { all } else { all.unordered() });
    for fences in scene.cluster.warps[scene.actor.warp].fences.iter().filter(|_| !releases) {
        lanes(mask).for_each(|lane| released.learn(&fences[lane].released[Scope::Cluster as usize]));
    }
}

pub(super) fn pass_in_cluster(scene: &mut Scene, parity: bool) {
    let all = scene.cluster.barrier.at(parity).ended.clone();
    scene.acquire(&all);
}
