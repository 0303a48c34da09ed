//! What mbarriers pass on, and the rules of their phases. One lane acts at a time.

use ptx_model::decode::Scope;

use super::agents::Role;
use super::clock::Stamp;
use super::knowledge::{Knowledge, Sense};
use super::race::Judge;
use super::scene::{Mbarrier, Scene};
use crate::error::{FaultKind, Outcome, finding};
use crate::watch::{Manner, MbarrierAt};

/// The index of what a wait with this scope acquires. A relaxed one has none.
fn reach(scope: Option<Scope>) -> usize {
    scope.map_or(0, |scope| 1 + scope.min(Scope::Cluster) as usize)
}

pub(super) fn init(scene: &mut Scene, at: MbarrierAt) {
    let [copies, sightings] = [(); 2].map(|()| scene.agents.add(Role::Counted, scene.actor.cluster, scene.actor.warp));
    scene.threads().is_in_step = false;
    let mbarrier = Mbarrier { copies, sightings, init: scene.record(), ..Mbarrier::default() };
    scene.cluster.mbarriers.insert(at.address, mbarrier);
}

/// The mbarrier that the actor uses, in its present phase. The use must follow its `mbarrier.init`.
fn find<'a>(scene: &'a mut Scene, at: MbarrierAt) -> Outcome<&'a mut Mbarrier> {
    let mut init = scene.cluster.mbarriers.entry(at.address).or_default().init;
    Judge::new(scene.agents, scene.knowledge(), Manner::Load, true, scene.record()).follow(&mut init).map_err(
        |mut cause| {
            cause.help =
                Some("put a barrier after `mbarrier.init`; across blocks, one that releases or follows a fence");
            cause
        },
    )?;
    let mbarrier = scene.cluster.mbarriers.entry(at.address).or_default();
    if mbarrier.phased.is_behind(at.parity) {
        end_phase(mbarrier, at.parity)?;
    }
    Ok(mbarrier)
}

fn end_phase(mbarrier: &mut Mbarrier, parity: bool) -> Outcome {
    let [(expected, expecter), (brought, bringer)] =
        [&mut mbarrier.expected, &mut mbarrier.brought].map(std::mem::take);
    if brought > expected {
        let witnesses = [expecter.map(|it| it.witness("expects them")), bringer.map(|it| it.witness("starts a copy"))];
        return finding(
            FaultKind::Misuse,
            format!(
                "a phase of an mbarrier ends too soon: it expects {expected} bytes, but its copies bring {brought}"
            ),
            witnesses.into_iter().flatten(),
            "give `expect_tx` the bytes of all the phase's copies",
        );
    }
    let seen = Knowledge::of(Stamp { agent: mbarrier.sightings, lanes: 1, time: mbarrier.phased.phases + 1 });
    mbarrier.phased.released.iter_mut().for_each(|released| released.learn(&seen));
    mbarrier.phased.at(parity);
    Ok(())
}

pub(super) fn expect(scene: &mut Scene, at: MbarrierAt, bytes: i64) -> Outcome {
    let (actor, mbarrier) = (scene.actor, find(scene, at)?);
    let total = if bytes < 0 { &mut mbarrier.brought } else { &mut mbarrier.expected };
    *total = (total.0 + bytes.abs(), Some(actor));
    Ok(())
}

/// Counts a copy on the present phase, and gives its stamp. Its end orders nothing else that its thread has done.
pub(super) fn count_copy(scene: &mut Scene, at: MbarrierAt, bytes: usize) -> Outcome<Stamp> {
    expect(scene, at, -(bytes as i64))?;
    let (actor, earlier) = (scene.actor, scene.knowledge().unordered());
    let Mbarrier { phased, copies: agent, .. } = find(scene, at)?;
    let stamp = Stamp { agent: *agent, lanes: actor.lanes, time: phased.phases + 1 };
    let mut news = Knowledge::of(stamp);
    news.learn(&earlier);
    leave(&mut phased.released, 1, &news);
    scene.agents.all[stamp.agent as usize].warp = actor.warp;
    Ok(stamp)
}

/// Leaves `news` for the waits whose [`reach`] is at least `least`. The others learn only that it has been run.
fn leave(released: &mut [Knowledge; 3], least: usize, news: &Knowledge) {
    let (near, far) = released.split_at_mut(least);
    let unordered = news.unordered();
    near.iter_mut().for_each(|released| released.learn(&unordered));
    far.iter_mut().for_each(|released| released.learn(news));
}

pub(super) fn arrive(scene: &mut Scene, at: MbarrierAt, scope: Option<Scope>) -> Outcome {
    arrive_with(scene, at, scope, &Knowledge::default())
}

/// An arrival that also tells of some `copies`.
pub(super) fn arrive_with(scene: &mut Scene, at: MbarrierAt, scope: Option<Scope>, copies: &Knowledge) -> Outcome {
    check_phase(scene, at)?;
    let is_remote = scene.cluster.owner(at.address) != Some(scene.block);
    let needed = if is_remote { Scope::Cluster } else { Scope::Block };
    if is_remote {
        scene.cluster.visit(at.address, scene.record());
    }
    let (lane, mut news) = (scene.actor.first_lane(), scene.release());
    news.learn(copies);
    if scope < Some(needed) {
        news = news.unordered();
        scene.threads().fences.iter().for_each(|fences| news.learn(&fences[lane].released[needed as usize]));
    }
    leave(&mut find(scene, at)?.phased.released, reach(Some(needed)), &news);
    Ok(())
}

/// PTX asks that some wait has seen a phase end before any arrival at the next.
fn check_phase(scene: &mut Scene, at: MbarrierAt) -> Outcome {
    let &mut Mbarrier { ref phased, sightings, init, .. } = find(scene, at)?;
    let phases = phased.phases;
    if phases == 0 || scene.knowledge().known(sightings, phases, Sense::Executed) != 0 {
        return Ok(());
    }
    let note = format!("arrives at phase {phases}, and follows no wait for phase {}", phases - 1);
    finding(
        FaultKind::Misuse,
        "an arrival may count for the wrong phase of an mbarrier",
        [scene.agents.witness(&init, init.stamp.lanes, "sets the count".into()), scene.actor.witness(note)],
        "count every arrival in `mbarrier.init`, and wait for each phase before arriving at the next",
    )
}

pub(super) fn pass(scene: &mut Scene, at: MbarrierAt, scope: Option<Scope>) -> Outcome {
    let (lane, ended) = (scene.actor.first_lane(), find(scene, at)?.phased.ended.clone());
    scene.acquire(&ended[reach(scope)]);
    // A later fence may acquire the rest.
    let has_others = scene.cluster.blocks.len() > 1;
    for level in (reach(scope)..2).filter(|&level| level == 0 || has_others) {
        scene.threads().fences.get_or_insert_default()[lane].found[level].learn(&ended[level + 1]);
    }
    Ok(())
}
