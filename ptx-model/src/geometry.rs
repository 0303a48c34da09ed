//! The sizes of a launch, and a thread's place among them.

use std::fmt;

/// The sizes of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geometry {
    /// Blocks in the grid, along x, y and z.
    pub grid: [u32; 3],
    /// Threads in a block, along x, y and z.
    pub block: [u32; 3],
    /// Blocks in a cluster, along x, y and z. With none, each block is a cluster of its own.
    pub cluster: Option<[u32; 3]>,
    /// Bytes of dynamic shared memory for each block.
    pub dynamic_shared: usize,
}

impl Geometry {
    /// The most shared memory that any GPU gives a block, static and dynamic together.
    pub const MOST_SHARED: usize = 227 << 10;

    /// A launch with no clusters and no dynamic shared memory.
    pub const fn new(grid: [u32; 3], block: [u32; 3]) -> Self {
        Self { grid, block, cluster: None, dynamic_shared: 0 }
    }

    /// Checks the sizes against what every GPU refuses.
    ///
    /// # Errors
    ///
    /// With the reason, if no GPU launches them.
    pub fn check(&self) -> Result<(), String> {
        let (Self { grid, block, dynamic_shared, .. }, cluster) = (*self, self.cluster_size());
        let within = |size: [u32; 3], most: [u32; 3]| (0..3).all(|axis| (1..=most[axis]).contains(&size[axis]));
        Err(if !within(grid, [i32::MAX as u32, 65_535, 65_535]) {
            format!(
                "no GPU launches a grid of {grid:?}: each size must be at least 1, x below 2^31, and y and z below 65536"
            )
        } else if !within(block, [1024, 1024, 64]) || self.threads() > 1024 {
            format!("no GPU launches a block of {block:?}: it must have from 1 to 1024 threads, and at most 64 along z")
        } else if !within(cluster, [16; 3]) || volume(cluster) > 16 {
            format!("no GPU launches a cluster of {cluster:?}: it must have from 1 to 16 blocks")
        } else if (0..3).any(|axis| !grid[axis].is_multiple_of(cluster[axis])) {
            format!("the grid, {grid:?}, is no multiple of the cluster, {cluster:?}")
        } else if dynamic_shared > Self::MOST_SHARED {
            format!("no GPU gives a block {dynamic_shared} bytes of shared memory")
        } else {
            return Ok(());
        })
    }

    /// The threads in a block.
    pub fn threads(&self) -> usize {
        volume(self.block) as usize
    }

    /// Blocks in a cluster, along x, y and z.
    pub fn cluster_size(&self) -> [u32; 3] {
        self.cluster.unwrap_or([1; 3])
    }
}

/// The number of points in a box.
pub fn volume(size: [u32; 3]) -> u64 {
    u64::from(size[0]) * u64::from(size[1]) * u64::from(size[2])
}

/// The position of the `rank`-th point in a box, where x varies fastest.
#[inline]
pub fn position(rank: u64, size: [u32; 3]) -> [u32; 3] {
    let (width, height) = (u64::from(size[0]), u64::from(size[1]));
    if rank < width {
        return [rank as u32, 0, 0];
    }
    [(rank % width) as u32, (rank / width % height) as u32, (rank / width / height) as u32]
}

/// One thread of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ThreadId {
    /// `%ctaid`.
    pub block: [u32; 3],
    /// `%tid`.
    pub thread: [u32; 3],
}

impl fmt::Display for ThreadId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "thread {:?} of block {:?}", <(_, _, _)>::from(self.thread), <(_, _, _)>::from(self.block))
    }
}
