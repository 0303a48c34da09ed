//! One cluster that is under way. A block that is launched with no cluster is one of its own.

use std::hash::{Hash, Hasher};

use fastrand::Rng;
use rustc_hash::FxHasher;

use super::context::{Activity, Block, Common, Context, Plan};
use super::deadlock;
use super::turn::{self, Budget};
use super::warp::{Frame, Group, Warp, WarpId};
use crate::error::{Fault, FaultKind};
use crate::memory::{Memory, View};
use crate::watch::{Event, Watcher};

/// The backward branches in one warp's turn.
const TURN: u32 = 1024;
/// The rounds of turns after which the host's thread looks at its other clusters.
const SLICE: usize = 64;
/// While nothing happens, the cluster's state is compared with an earlier one after each this many rounds.
const ROUNDS_PER_LOOK: usize = 16;

/// How a slice of a cluster's time ends.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Status {
    Ended,
    Running,
    /// It has come back to an earlier state, so only a change of global memory can take it further.
    Stuck,
}

/// Finds that states repeat, by Brent's method: each is compared with one that is kept at ever longer intervals.
#[derive(Default)]
struct Repetition {
    rounds: usize,
    kept: Option<u64>,
}

impl Repetition {
    /// Counts a round in which nothing happened.
    fn is_found(&mut self, state: impl FnOnce() -> u64) -> bool {
        self.rounds += 1;
        if !self.rounds.is_multiple_of(ROUNDS_PER_LOOK) {
            return false;
        }
        let state = Some(state());
        let is_found = state == self.kept;
        if self.rounds.is_power_of_two() {
            self.kept = state;
        }
        is_found
    }
}

#[derive(Default)]
pub(super) struct Cluster {
    /// How many slices it has had.
    pub slices: usize,
    warps: Vec<Warp>,
    /// Its copies point into `shared`, and so go first.
    common: Common,
    shared: Vec<u128>,
    repetition: Repetition,
    is_stuck: bool,
}

impl Cluster {
    /// Becomes the cluster that has this rank in the grid, at its start. It is new, or one of the same launch that has
    /// ended, whose memory and registers it keeps.
    pub fn start(&mut self, plan: &Plan, index: u64) {
        let (geometry, entry, body) = (&plan.launch.geometry, plan.linked.entry, plan.body(plan.linked.entry));
        let step = if self.warps.is_empty() { body.start } else { body.after_preamble };
        (self.common.index, self.slices, self.common.clock) = (index, 0, 0);
        self.forget_states();
        self.common.blocks.resize_with(plan.blocks_per_cluster, Block::default);
        for (rank, block) in self.common.blocks.iter_mut().enumerate() {
            block.index = plan.block_index(index, rank);
            (block.running, block.barriers) = (u32::MAX >> (32 - plan.warps_per_block), Default::default());
            block.tensor_cores.reset();
        }
        // A GPU leaves garbage there, so zeros would hide a missing initialisation.
        self.shared.clear();
        self.shared.resize(
            plan.blocks_per_cluster * plan.linked.shared.words(geometry.dynamic_shared),
            u128::from_ne_bytes([0xcd; 16]),
        );
        self.warps.resize_with(plan.blocks_per_cluster * plan.warps_per_block, Warp::default);
        for (in_cluster, warp) in self.warps.iter_mut().enumerate() {
            let (block, in_block) = (in_cluster / plan.warps_per_block, in_cluster % plan.warps_per_block);
            let lanes = u32::MAX >> (32 * in_block + 32).saturating_sub(geometry.threads());
            (warp.id, warp.running, warp.overruns) = (WarpId { block, in_block, in_cluster }, lanes, 0);
            let frame = warp.enter(&Frame::default(), entry, body).expect("the reader limits one function's frame");
            warp.make_ready(Group { lanes, step, frame, ..Group::default() });
        }
        self.common.barrier.reset(self.warps.iter().map(|warp| warp.running));
    }

    /// Its rank in the grid.
    pub fn index(&self) -> u64 {
        self.common.index
    }

    /// Forgets what it has learnt about being stuck, since global memory may have changed.
    pub fn forget_states(&mut self) {
        (self.repetition, self.is_stuck) = (Repetition::default(), false);
    }

    fn parts<'a>(
        &'a mut self,
        plan: &'a Plan<'a>,
        global: &'a mut View,
    ) -> (Context<'a>, &'a mut [Warp], &'a mut Repetition) {
        let memory = Memory {
            global,
            shared: &mut self.shared,
            layout: &plan.linked.shared,
            dynamic_shared: plan.launch.geometry.dynamic_shared,
            blocks: plan.blocks_per_cluster,
            parameters: (&plan.parameters, plan.launch.parameters.len()),
        };
        let (common, activity) = (&mut self.common, Activity::default());
        (
            Context { plan, memory, common, activity, watcher: None, tells_steps: false },
            &mut self.warps,
            &mut self.repetition,
        )
    }

    /// Runs for a slice of time, and adds what has happened to `total`. With `random`, turns are short and shuffled.
    pub fn run(
        &mut self,
        plan: &Plan,
        global: &mut View,
        mut random: Option<&mut Rng>,
        watcher: Option<&mut (dyn Watcher + 'static)>,
        total: &mut Activity,
    ) -> Result<Status, Fault> {
        if self.is_stuck {
            return Ok(Status::Stuck);
        }
        self.slices += 1;
        let (is_new, shared) = (self.slices == 1, self.shared.as_ptr_range());
        let (mut context, warps, repetition) = self.parts(plan, global);
        context.tells_steps = watcher.as_ref().is_some_and(|watcher| watcher.follows_steps());
        context.watcher = watcher;
        if is_new {
            context.mention(WarpId::default(), &Group::default(), Event::Start(shared.start.addr()..shared.end.addr()));
        }
        let mut order: Vec<usize> = (0..warps.len()).collect();
        for _ in 0..random.as_mut().map_or(SLICE, |random| random.usize(1..8)) {
            // States repeat only if the turns do.
            let mut random = random.as_mut().filter(|_| repetition.rounds < ROUNDS_PER_LOOK / 2);
            match &mut random {
                Some(random) => random.shuffle(&mut order),
                None => order.sort_unstable(),
            }
            for &index in &order {
                let budget = Budget {
                    counts_accesses: random.is_some(),
                    left: random.as_mut().map_or(TURN, |random| 1 << random.u32(..5)),
                };
                if let Err(fault) = turn::take(&mut context, &mut warps[index], budget) {
                    return Err(race_behind(&fault, &mut context, warps, index).unwrap_or(fault));
                }
            }
            let Activity { ran, progressed, polled_global } = std::mem::take(&mut context.activity);
            (total.progressed, total.polled_global) =
                (total.progressed | progressed, total.polled_global | polled_global);
            if warps.iter().all(|warp| warp.running == 0) {
                context.common.copies.complete_all();
                let ended = context.tell(context.actor(WarpId::default(), &Group::default()), Event::End);
                return ended
                    .map(|()| Status::Ended)
                    .map_err(|cause| context.blame(WarpId::default(), &Group::default(), *cause));
            }
            let is_stuck = !progressed && (!ran || repetition.is_found(|| fingerprint(warps, context.common)));
            // A wait that looks at nothing but memory may be for a copy, and may count its rounds.
            let is_overdue = is_stuck || !progressed && polled_global && repetition.rounds.is_multiple_of(SLICE);
            if progressed || is_overdue && context.common.copies.complete_all() {
                (*repetition, total.progressed) = (Repetition::default(), true);
            } else if !ran {
                return Err(deadlock::report(&context, warps, "the kernel is deadlocked".into()));
            } else if is_stuck {
                self.is_stuck = true;
                return Ok(Status::Stuck);
            } else if polled_global && repetition.rounds > 2 {
                break;
            }
        }
        Ok(Status::Running)
    }

    /// The fault of a cluster that is stuck for good.
    pub fn report_deadlock(&mut self, plan: &Plan, global: &mut View, message: String) -> Fault {
        let (context, warps, _) = self.parts(plan, global);
        deadlock::report(&context, warps, message)
    }
}

/// Memory seems never to have been written when a read has only come too soon. So the warps but the `faulty` one go on
/// for a while, in case one of them makes the write, which is then reported as the race that it is.
fn race_behind(fault: &Fault, context: &mut Context, warps: &mut [Warp], faulty: usize) -> Option<Fault> {
    let mut others: Vec<usize> = (0..warps.len()).filter(|&index| index != faulty).collect();
    for _ in (0..SLICE).filter(|_| fault.kind == FaultKind::Undefined) {
        for index in std::mem::take(&mut others) {
            match turn::take(context, &mut warps[index], Budget { left: TURN, counts_accesses: false }) {
                Ok(()) => others.push(index),
                Err(race) if race.kind == FaultKind::Race => return Some(race),
                Err(_) => {}
            }
        }
    }
    None
}

/// A hash of all that can change in a round with no progress.
fn fingerprint(warps: &[Warp], common: &Common) -> u64 {
    let mut hasher = FxHasher::default();
    for warp in warps.iter().filter(|warp| warp.running != 0) {
        (&warp.ready, &warp.waiting, warp.overruns, &warp.registers, &warp.locals).hash(&mut hasher);
    }
    common.blocks.iter().for_each(|block| (&block.barriers, &block.opened).hash(&mut hasher));
    common.barrier.hash(&mut hasher);
    hasher.finish()
}
