//! Hands a grid's clusters to the host's threads.
//!
//! Each worker runs one cluster after another. When its clusters seem to wait for others, it starts more, up to what a
//! GPU holds at once. The launch is deadlocked when every worker has seen all its clusters stuck, with no progress
//! anywhere since it began to look.

use std::num::NonZero;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::time::Duration;

use fastrand::Rng;
use ptx_model::geometry::volume;

use super::cluster::{Cluster, Status};
use super::context::{Activity, Plan};
use crate::error::Fault;
use crate::launch::Launch;
use crate::memory::View;
use crate::program::{Linked, Program};
use crate::watch::Watcher;

pub(crate) const MULTIPROCESSORS: usize = 132;
/// The clusters that take turns from the start, if there is a seed.
const SHUFFLED_CLUSTERS: usize = 8;
/// A cluster that has had this many slices may be waiting in a way that doesn't show, so another is started.
const LONG_RUN: usize = 256;
/// In place of the epoch at which a worker is stuck: it is not, or it has no work left.
const NOT_STUCK: u64 = u64::MAX - 1;
const DONE: u64 = u64::MAX;

pub(crate) fn blocks_per_multiprocessor(threads: usize, shared: usize) -> usize {
    let by_shared = (228 << 10) / (shared.min(1 << 20).next_multiple_of(128) + 1024);
    (64 / threads.div_ceil(32).max(1)).min(32).min(by_shared)
}

/// What the workers have in common.
struct Grid<'a> {
    plan: Plan<'a>,
    clusters: u64,
    next: AtomicU64,
    /// How many more clusters a GPU has room for.
    room: AtomicUsize,
    /// Goes up after any progress.
    epoch: AtomicU64,
    stuck_at: Vec<AtomicU64>,
    /// Set at a fault, and at a deadlock.
    has_failed: AtomicBool,
}

pub(crate) fn run(
    program: &Program,
    linked: &Linked,
    launch: &Launch,
    watcher: Option<&mut (dyn Watcher + 'static)>,
) -> Result<(), Fault> {
    let (geometry, plan) = (&launch.geometry, Plan::new(program, linked, launch));
    let blocks_per_cluster = plan.blocks_per_cluster;
    let clusters = volume(geometry.grid) / blocks_per_cluster as u64;
    let blocks = blocks_per_multiprocessor(geometry.threads(), linked.shared.static_bytes + geometry.dynamic_shared);
    let room = MULTIPROCESSORS * blocks.max(1) / blocks_per_cluster;
    let workers = match launch.host_threads {
        _ if watcher.is_some() || launch.seed.is_some() || linked.prints || clusters == 1 => 1,
        wanted => wanted.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZero::get),
    };
    let stuck_at = (0..clusters.min(workers.min(room) as u64)).map(|_| NOT_STUCK.into()).collect();
    let grid = &Grid {
        plan,
        clusters,
        next: 0.into(),
        room: room.into(),
        epoch: 0.into(),
        stuck_at,
        has_failed: false.into(),
    };
    let failures: Vec<Failure> = std::thread::scope(|scope| {
        let spawn = |worker: usize| {
            let spawned = std::thread::Builder::new().spawn_scoped(scope, move || grid.work(worker, None));
            // The others then do its share.
            spawned.inspect_err(|_| grid.stuck_at[worker].store(DONE, SeqCst)).ok()
        };
        let others: Vec<_> = (1..grid.stuck_at.len()).filter_map(spawn).collect();
        let own = grid.work(0, watcher);
        let joined =
            others.into_iter().map(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        joined.chain([own]).filter_map(Result::err).collect()
    });
    failures.into_iter().min_by_key(|failure| failure.rank).map_or(Ok(()), |failure| Err(failure.fault))
}

/// Of several faults, the one with the lowest rank is told: a deadlock comes last, and then the cluster decides.
struct Failure {
    rank: (bool, u64),
    fault: Fault,
}

impl Grid<'_> {
    fn work(&self, worker: usize, watcher: Option<&mut (dyn Watcher + 'static)>) -> Result<(), Failure> {
        /// Stops the others if this worker faults or panics.
        struct Leave<'a>(&'a Grid<'a>, usize, bool);
        impl Drop for Leave<'_> {
            fn drop(&mut self) {
                self.0.has_failed.fetch_or(self.2, SeqCst);
                self.0.stuck_at[self.1].store(DONE, SeqCst);
            }
        }
        let mut leave = Leave(self, worker, true);
        let result = Worker::new(self, watcher).run(worker);
        leave.2 = result.is_err();
        result
    }

    /// The rank of a cluster that may start.
    fn admit(&self) -> Option<u64> {
        self.room.fetch_update(SeqCst, SeqCst, |room| room.checked_sub(1)).ok()?;
        self.next.fetch_update(SeqCst, SeqCst, |next| (next < self.clusters).then_some(next + 1)).ok()
    }

    fn is_deadlocked_at(&self, epoch: u64) -> bool {
        self.stuck_at.iter().all(|worker| [epoch, DONE].contains(&worker.load(SeqCst)))
            && self.epoch.load(SeqCst) == epoch
    }
}

struct Worker<'a> {
    grid: &'a Grid<'a>,
    /// These point into what `global` keeps, and so go first.
    resident: Vec<Cluster>,
    spare: Option<Cluster>,
    global: View,
    random: Option<Rng>,
    watcher: Option<&'a mut (dyn Watcher + 'static)>,
}

impl<'a> Worker<'a> {
    fn new(grid: &'a Grid<'a>, watcher: Option<&'a mut (dyn Watcher + 'static)>) -> Self {
        let (global, random) =
            (View::new(Arc::clone(&grid.plan.program.device)), grid.plan.launch.seed.map(Rng::with_seed));
        Self { grid, resident: Vec::new(), spare: None, global, random, watcher }
    }

    fn run(&mut self, worker: usize) -> Result<(), Failure> {
        let (grid, mut looked_at, mut wanted) = (self.grid, 0, 0);
        while !grid.has_failed.load(SeqCst) {
            let least = if self.random.is_some() { SHUFFLED_CLUSTERS } else { 1 };
            let has_grown = self.start(wanted.max(least.saturating_sub(self.resident.len())));
            if self.resident.is_empty() {
                break;
            }
            let epoch = grid.epoch.load(SeqCst);
            if std::mem::replace(&mut looked_at, epoch) != epoch {
                self.resident.iter_mut().for_each(Cluster::forget_states);
            }
            let (activity, all_stuck) = self.pass()?;
            wanted = match activity {
                Activity { progressed: false, polled_global, .. } if polled_global || all_stuck => self.resident.len(),
                // Some may make progress as they wait, by counting in memory.
                _ => self
                    .resident
                    .first()
                    .is_some_and(|oldest| oldest.slices % if activity.polled_global { 8 } else { LONG_RUN } == 0)
                    .into(),
            };
            if activity.progressed {
                grid.epoch.fetch_add(1, SeqCst);
            } else if all_stuck
                && !has_grown
                && (grid.room.load(SeqCst) == 0 || grid.next.load(SeqCst) == grid.clusters)
            {
                grid.stuck_at[worker].store(epoch, SeqCst);
                if grid.is_deadlocked_at(epoch) {
                    return Err(self.deadlock());
                }
                std::thread::sleep(Duration::from_micros(100));
            }
        }
        Ok(())
    }

    /// Starts up to `count` clusters, and tells whether it could start any.
    fn start(&mut self, count: usize) -> bool {
        let before = self.resident.len();
        for index in std::iter::from_fn(|| self.grid.admit()).take(count) {
            let mut cluster = self.spare.take().unwrap_or_default();
            cluster.start(&self.grid.plan, index);
            self.resident.push(cluster);
        }
        self.resident.len() > before
    }

    /// Gives each cluster a slice. It tells what has happened, and whether all are stuck.
    fn pass(&mut self) -> Result<(Activity, bool), Failure> {
        let (plan, mut activity, mut all_stuck, mut ended) = (&self.grid.plan, Activity::default(), true, 0);
        if let Some(random) = &mut self.random {
            random.shuffle(&mut self.resident);
        }
        let mut failure = None;
        let has_ended = |cluster: &mut Cluster| {
            let status = if failure.is_none() {
                cluster.run(plan, &mut self.global, self.random.as_mut(), self.watcher.as_deref_mut(), &mut activity)
            } else {
                Ok(Status::Running)
            };
            let status = status.map_err(|fault| failure = Some(Failure { rank: (false, cluster.index()), fault }));
            all_stuck &= status == Ok(Status::Stuck);
            status == Ok(Status::Ended)
        };
        for cluster in self.resident.extract_if(.., has_ended) {
            (self.spare, ended) = (Some(cluster), ended + 1);
        }
        self.grid.room.fetch_add(ended, SeqCst);
        (plan.launch.progress)((ended * plan.blocks_per_cluster) as u64);
        failure.map_or(Ok((activity, all_stuck)), Err)
    }

    fn deadlock(&mut self) -> Failure {
        let grid = self.grid;
        let message = match (grid.clusters - grid.next.load(SeqCst)) * grid.plan.blocks_per_cluster as u64 {
            0 => "the kernel is deadlocked".into(),
            blocks => format!("the kernel is deadlocked, with {blocks} blocks that can't start until others end"),
        };
        let cluster =
            self.resident.iter_mut().min_by_key(|cluster| cluster.index()).expect("a stuck worker has a cluster");
        Failure { rank: (true, cluster.index()), fault: cluster.report_deadlock(&grid.plan, &mut self.global, message) }
    }
}
