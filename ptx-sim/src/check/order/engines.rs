//! The accesses of copies and of `wgmma`, the waits for them, and the fences before them.

use std::collections::BTreeMap;

use ptx_model::decode::Scope;
use ptx_model::ops::lanes;

use super::agents::{Groups, Role};
use super::clock::Stamp;
use super::knowledge::{Knowledge, Sense};
use super::mbarriers;
use super::race::Judge;
use super::scene::{Products, Scene};
use super::shadow::Record;
use crate::engines::QueueKind;
use crate::error::{FaultKind, Outcome, finding};
use crate::watch::{Actor, Copying, Manner, MbarrierAt, ProductRead, Touch, Tracking};

pub(super) fn fence_proxy(scene: &mut Scene) {
    let (mask, threads) = (scene.actor.lanes, scene.threads());
    if mask == u32::MAX && threads.is_in_step {
        let all = threads.release(mask).fenced();
        return threads.advance(mask, &all);
    }
    for lane in lanes(mask) {
        let own = threads.release(1 << lane).fenced();
        threads.advance(1 << lane, &own);
    }
    threads.is_in_step = false;
}

pub(super) fn acquire_map(scene: &mut Scene, address: usize) {
    let all = scene.release();
    scene.cluster.blocks[scene.block].maps.entry(address).or_default().learn(&all);
}

/// A map that the kernel has written needs a fence in each block that uses it. The launch orders the host's writes.
pub(super) fn use_map(scene: &mut Scene, address: usize) -> Outcome {
    let Scene { actor, block, agents, cluster, global } = scene;
    let fenced = cluster.blocks[*block].maps.get(&address).cloned().unwrap_or_default();
    // A map is aligned to 64 bytes, so a half of one lies in one page.
    for half in [address, address + 64] {
        let mut writes = global.shadow.writes(half, 64).iter();
        if let Some(write) = writes.find(|write| fenced.unknown(write.stamp, Sense::Ordered) != 0) {
            return finding(
                FaultKind::Race,
                "a proxy fence is missing: the engine may not see a tensor map that a thread has written",
                [agents.witness(write, write.stamp.lanes, "writes it".into()), actor.witness("starts a copy with it")],
                "put `fence.proxy.tensormap::generic.acquire` before the copy, after the barrier that follows the write",
            );
        }
    }
    Ok(())
}

/// The agents of the warp's `cp.async`s, of its bulk groups' reads, and of their writes.
fn engines(scene: &mut Scene) -> [u32; 3] {
    let Actor { cluster, warp, .. } = scene.actor;
    let new = || [Role::Copies, Role::BulkReads, Role::BulkWrites].map(|role| scene.agents.add(role, cluster, warp));
    *scene.cluster.warps[warp].engines.get_or_insert_with(new)
}

/// Those of the one lane that acts.
fn groups<'a>(scene: &'a mut Scene, kind: QueueKind) -> &'a mut Groups {
    let lane = scene.actor.first_lane();
    &mut scene.threads().groups.get_or_insert_default()[lane][kind as usize]
}

pub(super) fn copy(scene: &mut Scene, copy: &Copying) -> Outcome {
    let Actor { warp, lanes, step, .. } = scene.actor;
    let [reader, writer] = match copy.tracking {
        Tracking::Group(kind) => {
            let ([plain, reads, writes], time) = (engines(scene), groups(scene, kind).boundaries + 1);
            if kind == QueueKind::Plain { [plain; 2] } else { [reads, writes] }.map(|agent| Stamp {
                agent,
                lanes,
                time,
            })
        }
        Tracking::Mbarrier(at) => [mbarriers::count_copy(scene, at, copy.writes.iter().map(|it| it.len).sum())?; 2],
    };
    for (manner, touches, stamp) in [(Manner::Load, copy.reads, reader), (Manner::Store, copy.writes, writer)] {
        let Some(first) = touches.first() else { continue };
        let scope = (copy.reduces && manner == Manner::Store).then_some(Scope::Gpu);
        let record = Record { scope, ..Record::weak(stamp, step) };
        scene.cluster.visit(first.address, record);
        let Scene { actor, agents, cluster, global, .. } = scene;
        let (in_shared, threads) = (cluster.addresses.contains(&first.address), &cluster.warps[warp]);
        let shadow = if in_shared { &mut cluster.shared.shadow } else { &mut global.shadow };
        let mut judge = Judge::new(agents, threads.knowledge(actor.first_lane()), manner, in_shared, record);
        judge.thread = threads.agent;
        judge.late_loads = Some(&cluster.late_loads).filter(|late| !late.is_empty());
        judge.check(shadow, touches, &|_| false)?;
    }
    Ok(())
}

pub(super) fn arrive_after_copies(scene: &mut Scene, at: MbarrierAt) -> Outcome {
    let (agent, lanes, groups) = (engines(scene)[0], scene.actor.lanes, groups(scene, QueueKind::Plain));
    groups.boundaries += 1;
    let copies = Knowledge::of(Stamp { agent, lanes, time: groups.boundaries });
    mbarriers::arrive_with(scene, at, Some(Scope::Block), &copies)
}

pub(super) fn commit(scene: &mut Scene, kind: QueueKind) {
    let groups = groups(scene, kind);
    groups.boundaries += 1;
    groups.committed.push_back(groups.boundaries);
}

pub(super) fn wait(scene: &mut Scene, kind: QueueKind, pending: usize, only_reads: bool) {
    let (engines, lanes, committed) = (engines(scene), scene.actor.lanes, &mut groups(scene, kind).committed);
    let Some(&time) = committed.iter().nth_back(pending) else { return };
    committed.drain(..committed.len() - pending - 1);
    let done = if kind == QueueKind::Plain { &engines[..1] } else { &engines[1..3 - usize::from(only_reads)] };
    done.iter().for_each(|&agent| scene.acquire(&Knowledge::of(Stamp { agent, lanes, time })));
}

fn products<'a>(scene: &'a mut Scene) -> &'a mut Products {
    let Actor { cluster, warp, .. } = scene.actor;
    let first = warp - warp % scene.agents.warps_per_block % 4;
    let new = || Products { agent: scene.agents.add(Role::Products, cluster, first), issued: BTreeMap::new() };
    scene.cluster.products.entry(first).or_insert_with(new)
}

pub(super) fn issue_product(scene: &mut Scene) {
    let (step, all, number) = (scene.actor.step, scene.release(), scene.threads().products);
    scene.threads().products += 1;
    products(scene).issued.entry(number).or_insert((step, Knowledge::default())).1.learn(&all);
}

pub(super) fn finish_products(scene: &mut Scene, end: usize, reads: &[ProductRead]) -> Outcome {
    let products = products(scene);
    let (agent, later) = (products.agent, products.issued.split_off(&end));
    let finished = std::mem::replace(&mut products.issued, later);
    let stamp = |end: usize| Stamp { agent, lanes: 1, time: end as u32 };
    for reads in reads.chunk_by(|a, b| a.number == b.number) {
        let Some((step, knowledge)) = finished.get(&reads[0].number) else { continue };
        let record = Record::weak(stamp(reads[0].number + 1), *step);
        let mut judge = Judge::new(scene.agents, knowledge, Manner::Load, true, record);
        let touches = Vec::from_iter(reads.iter().map(|read| Touch::by(0, read.address, 16)));
        judge.check(&mut scene.cluster.shared.shadow, &touches, &|_| false)?;
    }
    scene.acquire(&Knowledge::of(stamp(end)));
    Ok(())
}
