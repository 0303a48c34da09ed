//! Shows each event to each check.

use std::sync::Arc;

use ptx_model::geometry::volume;
use rustc_hash::FxHashMap;

use super::accumulators::Accumulators;
use super::bases::Bases;
use super::order::{ClusterOrder, LaunchOrder};
use super::skipping::Skipping;
use super::undefined::Values;
use crate::error::Outcome;
use crate::launch::Launch;
use crate::program::{Linked, Program};
use crate::watch::{Actor, Event, Watcher};

/// What is known of a cluster that is under way.
struct Cluster {
    order: ClusterOrder,
    values: Values,
    /// One of each for each warp.
    warps: Vec<(Accumulators, Skipping)>,
}

pub(crate) struct Checker {
    program: Arc<Program>,
    warps_per_cluster: usize,
    order: LaunchOrder,
    bases: Bases,
    clusters: FxHashMap<u64, Box<Cluster>>,
    has_wgmma: bool,
    has_undefined: bool,
}

impl Checker {
    pub fn new(program: &Arc<Program>, linked: &Linked, launch: &Launch) -> Self {
        let (blocks, warps) = (volume(launch.geometry.cluster_size()) as usize, launch.geometry.threads().div_ceil(32));
        Self {
            program: Arc::clone(program),
            warps_per_cluster: blocks * warps,
            order: LaunchOrder::new(blocks, warps),
            bases: Bases::new(program, linked, launch.parameters),
            clusters: FxHashMap::default(),
            has_wgmma: linked.bodies(program).any(|body| !body.words.is_empty()),
            has_undefined: false,
        }
    }
}

impl Watcher for Checker {
    fn see(&mut self, actor: Actor, event: Event) -> Outcome {
        if let Event::Start(shared) = event {
            let (order, values) =
                (self.order.start(actor.cluster, shared.clone()), Values::new(shared, self.warps_per_cluster));
            let warps = (0..self.warps_per_cluster).map(|_| Default::default()).collect();
            self.clusters.insert(actor.cluster, Box::new(Cluster { order, values, warps }));
            return Ok(());
        }
        let Cluster { order, values, warps } = &mut **self.clusters.get_mut(&actor.cluster).expect("it has started");
        let (steps, (accumulators, skipping)) = (&self.program.steps[..], &mut warps[actor.warp]);
        if self.has_wgmma {
            accumulators.see(&steps[actor.step], actor, &event)?;
        }
        if !matches!(event, Event::Step(..)) {
            self.bases.see(actor, &event)?;
            skipping.see(&steps[actor.step], actor, &event)?;
            self.order.see(order, actor, &event)?;
        }
        values.see(steps, actor, &event)?;
        self.has_undefined |= values.has_undefined();
        if let Event::End = event {
            self.clusters.remove(&actor.cluster);
        }
        Ok(())
    }

    fn follows_steps(&self) -> bool {
        self.has_wgmma || self.has_undefined
    }
}
