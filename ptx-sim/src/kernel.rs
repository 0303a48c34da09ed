//! A kernel, and what it asks of a launch.

use std::sync::Arc;

use ptx_model::geometry::{Geometry, volume};

use crate::check::Checker;
use crate::error::{LaunchError, Refusal};
use crate::launch::Launch;
use crate::machine;
use crate::program::{Directives, Function, Linked, Parameter, Program};
use crate::watch::Watcher;

/// An `.entry` of a module.
#[derive(Clone)]
pub struct Kernel {
    program: Arc<Program>,
    linked: Arc<Linked>,
}

impl Kernel {
    pub(crate) fn new(program: Arc<Program>, function: usize) -> Self {
        Self { linked: Arc::new(Linked::new(&program, function)), program }
    }

    fn function(&self) -> &Function {
        &self.program.functions[self.linked.entry]
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.function().name
    }

    /// Its parameters, in order.
    pub fn parameters(&self) -> &[Parameter] {
        &self.function().parameters
    }

    /// The bytes from the start of its first parameter to the end of its last.
    pub fn parameter_bytes(&self) -> usize {
        self.parameters().last().map_or(0, |last| last.offset + last.size)
    }

    /// What it says about its launches.
    pub fn directives(&self) -> &Directives {
        &self.function().directives
    }

    /// The bytes of its `.shared` variables, and of those of the functions that it can call.
    pub fn static_shared(&self) -> usize {
        self.linked.shared.static_bytes
    }

    /// How many of its blocks one multiprocessor holds at once. Registers set no limit here.
    pub fn blocks_per_multiprocessor(&self, threads: usize, dynamic_shared: usize) -> usize {
        machine::blocks_per_multiprocessor(threads, self.static_shared().saturating_add(dynamic_shared))
    }

    /// Runs it, and returns when all its threads have ended.
    ///
    /// # Errors
    ///
    /// If a driver would refuse the launch, if the kernel can reach something that has no model, and if it faults.
    pub fn launch(&self, launch: &Launch) -> Result<(), LaunchError> {
        let geometry = Geometry { cluster: launch.geometry.cluster.or(self.directives().cluster), ..launch.geometry };
        let launch = Launch { geometry, ..*launch };
        self.check(&launch).map_err(|(refusal, reason)| LaunchError::Refused(refusal, reason))?;
        let mut checker = launch.checks.then(|| Checker::new(&self.program, &self.linked, &launch));
        let watcher = checker.as_mut().map(|checker| checker as &mut dyn Watcher);
        machine::run(&self.program, &self.linked, &launch, watcher).map_err(LaunchError::Fault)
    }

    fn check(&self, Launch { geometry, parameters, .. }: &Launch) -> Result<(), (Refusal, String)> {
        let (name, directives, threads) = (self.name(), self.directives(), geometry.block);
        Geometry { cluster: None, ..*geometry }.check().map_err(|reason| (Refusal::Size, reason))?;
        geometry.check().map_err(|reason| (Refusal::Cluster, reason))?;
        let (shared, cluster) = (self.static_shared() + geometry.dynamic_shared, geometry.cluster_size());
        Err(if let Some(reason) = &self.linked.unmodelled {
            (Refusal::Unmodelled, reason.clone())
        } else if let Some(most) = directives.max_threads.filter(|&most| volume(threads) > most.into()) {
            (Refusal::Size, format!("the block has {} threads, but `{name}` takes at most {most}", volume(threads)))
        } else if let Some(required) = directives.block.filter(|&required| required != threads) {
            (Refusal::Size, format!("the block is {threads:?}, but `{name}` requires {required:?}"))
        } else if shared > Geometry::MOST_SHARED {
            (Refusal::Size, format!("no GPU gives a block {shared} bytes of shared memory"))
        } else if let Some(required) = directives.cluster.filter(|&required| required != cluster) {
            (Refusal::Cluster, format!("the cluster is {cluster:?}, but `{name}` requires {required:?}"))
        } else if let Some(most) = directives.max_cluster_blocks.filter(|&most| volume(cluster) > most.into()) {
            (Refusal::Cluster, format!("the cluster has {} blocks, but `{name}` takes at most {most}", volume(cluster)))
        } else if directives.explicit_cluster && geometry.cluster.is_none() {
            (Refusal::Cluster, format!("`{name}` must be launched with a cluster size"))
        } else if parameters.len() != self.parameter_bytes() {
            let (given, wanted) = (parameters.len(), self.parameter_bytes());
            (Refusal::Parameters, format!("the arguments have {given} bytes, but `{name}` takes {wanted}"))
        } else {
            return Ok(());
        })
    }
}
