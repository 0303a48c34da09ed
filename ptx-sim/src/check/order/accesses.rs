//! The threads' own accesses and fences, and the releases and acquires that those make.

use ptx_model::decode::{Ordering, Scope, Space};
use ptx_model::ops::lanes;

use super::agents::{Agents, Threads};
use super::race::Judge;
use super::scene::{ANY, Domain, Memory, Scene};
use super::shadow::Record;
use crate::error::Outcome;
use crate::watch::{Accesses, Actor, Manner, Touch};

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

pub(super) fn check(scene: &mut Scene, accesses: &Accesses) -> Outcome {
    let (&mut Scene { actor, block, .. }, in_shared) = (&mut *scene, accesses.space == Space::Shared);
    // They are all in one block's memory.
    if in_shared && scene.cluster.blocks.len() > 1 && scene.cluster.owner(accesses.touches[0].address) != Some(block) {
        scene.cluster.visit(accesses.touches[0].address, scene.record());
    }
    let Scene { agents, cluster, global, .. } = scene;
    let (threads, memory) =
        (&mut cluster.warps[actor.warp], if in_shared { &mut cluster.shared } else { &mut **global });
    threads.is_in_step = false;
    if accesses.ordering == Ordering::Weak {
        return weak(agents, threads, memory, accesses, actor);
    }
    let domains = &[(actor.cluster, block as u64), (actor.cluster, ANY), (ANY, ANY)][..levels(accesses.scope)];
    for touch in accesses.by_lane() {
        take_released(threads, memory, accesses, touch, domains);
        let record =
            Record { scope: Some(accesses.scope), ..Record::weak(threads.stamp(1 << touch.lane()), actor.step) };
        let mut judge = Judge::new(agents, threads.knowledge(touch.lane()), accesses.manner, in_shared, record);
        judge.check(&mut memory.shadow, &[touch], accesses.is_same)?;
        leave_released(threads, memory, accesses, touch, domains);
    }
    Ok(())
}

/// Most accesses come here, so lanes that know the same share a judge.
fn weak(agents: &Agents, threads: &Threads, memory: &mut Memory, accesses: &Accesses, actor: Actor) -> Outcome {
    let (&Accesses { manner, space, is_same, .. }, record) = (accesses, Record::weak(threads.stamp(0), actor.step));
    let mut check = |knowledge, touches: &[Touch]| {
        Judge::new(agents, knowledge, manner, space == Space::Shared, record).check(
            &mut memory.shadow,
            touches,
            is_same,
        )
    };
    match threads.part_of(actor.first_lane()) {
        (lanes, knowledge) if actor.lanes & !lanes == 0 => check(knowledge, accesses.touches),
        _ => accesses.by_lane().try_for_each(|touch| check(threads.knowledge(touch.lane()), &[touch])),
    }
}

/// A strong read finds what has been released at its address. It acquires that, or leaves it for a fence.
fn take_released(threads: &mut Threads, memory: &Memory, accesses: &Accesses, touch: Touch, domains: &[Domain]) {
    if matches!(accesses.manner, Manner::Store | Manner::Reduction) {
        return;
    }
    for (level, &domain) in domains.iter().enumerate() {
        match memory.released.get(&(touch.address, domain)) {
            Some(found) if acquires(accesses.ordering) => threads.acquire(1 << touch.lane(), found),
            Some(found) => threads.fences.get_or_insert_default()[touch.lane()].found[level].learn(found),
            None => {}
        }
    }
}

/// A strong write leaves at its address what it releases, or what a fence before it has.
fn leave_released(threads: &mut Threads, memory: &mut Memory, accesses: &Accesses, touch: Touch, domains: &[Domain]) {
    if accesses.manner == Manner::Load {
        return;
    }
    let all = releases(accesses.ordering).then(|| threads.release(1 << touch.lane()));
    for (level, &domain) in domains.iter().enumerate() {
        if let Some(news) = all.as_ref().or(threads.fences.as_ref().map(|fences| &fences[touch.lane()].released[level]))
        {
            memory.released.entry((touch.address, domain)).or_default().learn(news);
        }
    }
}

pub(super) fn fence(scene: &mut Scene, ordering: Ordering, scope: Scope) {
    let (mask, threads) = (scene.actor.lanes, scene.threads());
    let mut fences = threads.fences.take().unwrap_or_default();
    for lane in lanes(mask) {
        for found in fences[lane].found[..levels(scope)].iter_mut().filter(|_| acquires(ordering)) {
            threads.acquire(1 << lane, &std::mem::take(found));
        }
        if releases(ordering) {
            fences[lane].released[..levels(scope)].fill(threads.release(1 << lane));
        }
    }
    threads.fences = Some(fences);
}
