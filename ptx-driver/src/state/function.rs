//! Loaded modules, and their kernels.

use std::collections::BTreeMap;
use std::sync::Mutex;

use ptx_sim::{Geometry, Kernel};

use super::handle::{Handle, Table};

pub static MODULES: Table<Module> = Table::new();
pub static FUNCTIONS: Table<Function> = Table::new();

/// The shared memory that a block gets without asking for more.
pub const DEFAULT_SHARED: usize = 48 << 10;

pub struct Module {
    pub loaded: ptx_sim::Module,
    /// The number in its `.target`.
    pub architecture: u32,
    /// The kernels that have been asked for. A name always gives the same handle.
    pub functions: Mutex<BTreeMap<String, Handle>>,
}

pub struct Function {
    pub kernel: Kernel,
    pub module: Handle,
    pub options: Mutex<Options>,
}

/// What `cuFuncSetAttribute` changes.
#[derive(Clone, Copy)]
pub struct Options {
    pub most_dynamic_shared: usize,
    pub carveout: i32,
    /// Zeros, if it requires none.
    pub cluster: [u32; 3],
    pub allows_large_clusters: bool,
    pub cluster_policy: i32,
}

impl Function {
    pub fn new(kernel: Kernel, module: Handle) -> Self {
        let options = Options {
            most_dynamic_shared: DEFAULT_SHARED.saturating_sub(kernel.static_shared()),
            carveout: -1,
            cluster: kernel.directives().cluster.unwrap_or_default(),
            allows_large_clusters: false,
            cluster_policy: 0,
        };
        Self { kernel, module, options: Mutex::new(options) }
    }

    pub fn options(&self) -> Options {
        *self.options.lock().unwrap()
    }

    pub fn most_threads(&self) -> u32 {
        let directives = self.kernel.directives();
        let required = directives.block.map(|sizes| sizes.into_iter().fold(1, u32::saturating_mul));
        required.or(directives.max_threads).unwrap_or(u32::MAX).min(1024)
    }

    pub fn most_cluster_blocks(&self) -> u32 {
        if self.options().allows_large_clusters { 16 } else { 8 }
    }

    pub fn required_cluster(&self) -> Option<[u32; 3]> {
        Some(self.options().cluster).filter(|&sizes| sizes != [0; 3])
    }

    /// How many blocks one multiprocessor holds, which is none if they can't be launched.
    pub fn resident_blocks(&self, threads: usize, dynamic_shared: usize) -> usize {
        let fits = (1..=self.most_threads() as usize).contains(&threads)
            && dynamic_shared <= self.options().most_dynamic_shared;
        if fits { self.kernel.blocks_per_multiprocessor(threads, dynamic_shared) } else { 0 }
    }

    /// The most dynamic shared memory that it can ask for.
    pub fn shared_left(&self) -> usize {
        Geometry::MOST_SHARED.saturating_sub(self.kernel.static_shared())
    }
}
