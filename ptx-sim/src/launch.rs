//! What a launch is given.

use std::num::NonZero;

use ptx_model::Geometry;

/// The arguments and the options of one launch.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    /// Its sizes. With no cluster, the kernel's directives give one.
    pub geometry: Geometry,
    /// The arguments' bytes, each at the offset that [`Kernel::parameters`](crate::Kernel::parameters) gives.
    pub parameters: &'a [u8],
    /// Whether to look for races, missing waits, undefined values and the like. A fault stops the launch either way.
    pub checks: bool,
    /// With a seed, warps and blocks take short turns in a random order, which is the same for the same seed.
    pub seed: Option<u64>,
    /// How many of the host's threads may run blocks; by default, one for each core. A launch with checks or a
    /// seed, or of a kernel that prints, takes one.
    pub host_threads: Option<NonZero<usize>>,
    /// Takes what the kernel prints.
    pub print: &'a (dyn Fn(&[u8]) + Sync),
    /// Is told, many times a second, how many more blocks have ended.
    pub progress: &'a (dyn Fn(u64) + Sync),
}

impl<'a> Launch<'a> {
    /// A launch with checks and no seed, whose printing is dropped.
    pub fn new(geometry: Geometry, parameters: &'a [u8]) -> Self {
        Self { geometry, parameters, checks: true, seed: None, host_threads: None, print: &|_| {}, progress: &|_| {} }
    }
}
