//! How many blocks run at once. Threads and shared memory set limits here, and registers don't.

use ptx_sim::Device;

use super::config::{Config, volume};
use super::function::find;
use crate::out::Out;
use crate::state::handle::Handle;
use crate::status::{Error, Status, require};

const WARP: usize = 32;
/// Shared memory is given out in pieces of this many bytes.
const SHARED_UNIT: usize = 128;

/// Gives the dynamic shared memory that a block of so many threads needs.
type SharedOfThreads = Option<unsafe extern "C" fn(i32) -> usize>;

#[unsafe(no_mangle)]
extern "C" fn cuOccupancyMaxActiveBlocksPerMultiprocessor(
    blocks: Out<i32>,
    function: Handle,
    threads: i32,
    shared: usize,
) -> Status {
    let function = find(function)?;
    require(threads > 0)?;
    blocks.set(function.resident_blocks(threads as usize, shared) as i32)
}

#[unsafe(no_mangle)]
extern "C" fn cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    blocks: Out<i32>,
    function: Handle,
    threads: i32,
    shared: usize,
    flags: u32,
) -> Status {
    require(flags <= 1)?;
    cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuOccupancyMaxPotentialBlockSize(
    grid: Out<i32>,
    block: Out<i32>,
    function: Handle,
    shared_of: SharedOfThreads,
    shared: usize,
    limit: i32,
) -> Status {
    let function = find(function)?;
    require(limit >= 0)?;
    let most = function.most_threads().min(if limit == 0 { u32::MAX } else { limit as u32 }) as usize;
    let sizes = (1..=most.div_ceil(WARP)).map(|warps| most.min(warps * WARP));
    let choices = sizes.map(|threads| {
        let shared = shared_of.map_or(shared, |shared_of| unsafe { shared_of(threads as i32) });
        (function.resident_blocks(threads, shared), threads)
    });
    // Of equal choices this takes the last, which has the largest blocks.
    let best = choices.filter(|&(blocks, _)| blocks > 0).max_by_key(|(blocks, threads)| blocks * threads);
    let (blocks, threads) = best.unwrap_or_default();
    grid.set((blocks * Device::MULTIPROCESSORS) as i32)?;
    block.set(threads as i32)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuOccupancyMaxPotentialBlockSizeWithFlags(
    grid: Out<i32>,
    block: Out<i32>,
    function: Handle,
    shared_of: SharedOfThreads,
    shared: usize,
    limit: i32,
    flags: u32,
) -> Status {
    require(flags <= 1)?;
    unsafe { cuOccupancyMaxPotentialBlockSize(grid, block, function, shared_of, shared, limit) }
}

#[unsafe(no_mangle)]
extern "C" fn cuOccupancyAvailableDynamicSMemPerBlock(
    bytes: Out<usize>,
    function: Handle,
    blocks: i32,
    threads: i32,
) -> Status {
    let function = find(function)?;
    require(blocks > 0 && threads > 0)?;
    let most = function.options().most_dynamic_shared;
    let mut sizes = (0..=most).rev().step_by(SHARED_UNIT).chain([0]);
    let fitting = sizes.find(|&shared| function.resident_blocks(threads as usize, shared) >= blocks as usize);
    bytes.set(fitting.ok_or(Error::INVALID_VALUE)?)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuOccupancyMaxActiveClusters(
    clusters: Out<i32>,
    function: Handle,
    config: Option<&Config>,
) -> Status {
    let (function, geometry) = (find(function)?, unsafe { config.ok_or(Error::INVALID_VALUE)?.request() }?.geometry);
    let size = geometry.cluster.or(function.required_cluster()).map_or(0, volume);
    if !(1..=function.most_cluster_blocks() as usize).contains(&size) {
        return Err(Error::INVALID_CLUSTER_SIZE);
    }
    let blocks = Device::MULTIPROCESSORS * function.resident_blocks(volume(geometry.block), geometry.dynamic_shared);
    clusters.set((blocks / size) as i32)
}

#[unsafe(no_mangle)]
extern "C" fn cuOccupancyMaxPotentialClusterSize(
    blocks: Out<i32>,
    function: Handle,
    config: Option<&Config>,
) -> Status {
    let function = find(function)?;
    require(config.is_some())?;
    blocks.set(function.required_cluster().map_or(function.most_cluster_blocks() as usize, volume) as i32)
}
