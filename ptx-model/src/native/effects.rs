//! Operations that touch memory or other threads.

use std::rc::Rc;
use std::sync::atomic::{self, fence};

use super::memory::{Resolved, resolve, space_of};
use super::rendezvous::{Gathered, Poll, Request, Site};
use super::thread::{is_launched, request, with_thread};
use crate::decode::{Access, Barrier, Operation, Ordering, Space};
use crate::geometry::volume;
use crate::host;
use crate::ops::matrix::Squares;
use crate::ops::{Lanes, Special, Update};

/// A thread gives way after this many plain loads in one turn, since it may be waiting with them.
const LOADS_PER_TURN: usize = 1024;

/// What an operation needs to know of the block that it is in.
pub(super) struct Context<'a> {
    pub site: Site,
    pub registers: &'a [u128],
    /// The inputs that are `_`.
    pub sinks: u32,
}

/// Does an operation that is neither arithmetic nor a branch. An error ends "`ld.u32` in thread (0, 0, 0): …".
///
/// # Safety
///
/// Each address among the inputs must be valid for the access, unless it is in shared memory.
pub(super) unsafe fn perform(
    operation: &Operation,
    inputs: &[u64],
    outputs: &mut [u64],
    context: &Context,
) -> Result<(), String> {
    let site = context.site;
    let shared_base = || with_thread(|thread| thread.shared().base()) as u64;
    match *operation {
        // SAFETY: the caller vouches for the address.
        Operation::Load(access) => unsafe { load(&access, inputs[0], outputs, context)? },
        Operation::Store(access) => {
            let pointer = resolve(access.space, inputs[0], access.bytes())?.pointer;
            let word = |index: usize| (context.sinks >> (1 + index) & 1 == 0).then_some(inputs[1 + index]);
            // SAFETY: the caller vouches for the address.
            unsafe { host::store(pointer, &access, word) };
            if !matches!(access.ordering, Ordering::Weak) && is_shuffled() {
                poll(pointer.addr(), inputs[1], 1, context)?;
            }
        }
        // SAFETY: the caller vouches for the address.
        Operation::Atomic(access, update) => unsafe { atomic(&access, &update, inputs, outputs, context)? },
        Operation::Fence(..) => {
            fence(atomic::Ordering::SeqCst);
            poll(0, 0, 1, context)?;
        }
        Operation::Sleep | Operation::AsyncProxyFence => poll(0, 0, 1, context)?,
        Operation::ToGeneric(space) if space.is_shared() => outputs[0] = inputs[0].wrapping_add(shared_base()),
        Operation::FromGeneric(space) if space.is_shared() => outputs[0] = inputs[0].wrapping_sub(shared_base()),
        Operation::ToGeneric(_) | Operation::FromGeneric(_) => outputs[0] = inputs[0],
        Operation::IsIn(space) => {
            let found = with_thread(|thread| space_of(thread, inputs[0] as usize));
            outputs[0] = (found == space || found.is_shared() && space.is_shared()).into();
        }
        Operation::BlockOf(_) => outputs[0] = with_thread(|thread| thread.read(Special::ClusterRank)),
        Operation::MapToBlock(_) => outputs[0] = map_to_block(inputs[0], inputs[1] as u32)?,
        Operation::Barrier(barrier) => outputs[0] = arrive(barrier, inputs, site)?,
        Operation::Collective(collective) => {
            let warp = gather(inputs[inputs.len() - 1] as u32, inputs, site)?;
            share(&warp, outputs, || Ok(collective.apply(warp.lanes, &warp.inputs).into()))?;
        }
        Operation::ActiveMask => outputs[0] = request(Request::Active, site)?.lanes.into(),
        Operation::Mma(mma) => {
            let warp = gather_whole_warp(inputs, site)?;
            share(&warp, outputs, || Ok(mma.apply(&warp.inputs)))?;
        }
        Operation::LoadMatrix(space, squares) | Operation::StoreMatrix(space, squares) => {
            let warp = gather_whole_warp(inputs, site)?;
            share(&warp, outputs, || move_squares(space, squares, &warp.inputs))?;
        }
        Operation::MoveMatrix => {
            let warp = gather_whole_warp(inputs, site)?;
            share(&warp, outputs, || Ok(vec![Squares::transpose(&warp.inputs[0])]))?;
        }
        Operation::Exit => _ = request(Request::Exit, site)?,
        Operation::Trap => return Err("the kernel trapped".into()),
        Operation::Hint => outputs[0] = 0,
        Operation::Compute(_) | Operation::Branch => unreachable!("the block does these itself"),
    }
    Ok(())
}

unsafe fn load(access: &Access, address: u64, outputs: &mut [u64], context: &Context) -> Result<(), String> {
    let (pointer, mut saw) = (resolve(access.space, address, access.bytes())?.pointer, 0_u64);
    // SAFETY: the caller vouches for the address.
    unsafe {
        host::load(pointer, access, |index, word| (outputs[index], saw) = (word, saw.rotate_left(7) ^ word));
    }
    if !matches!(access.ordering, Ordering::Weak) {
        poll(pointer.addr(), saw, 1, context)
    } else if with_thread(|thread| thread.count_load()) == LOADS_PER_TURN {
        poll(pointer.addr(), saw, LOADS_PER_TURN, context)
    } else {
        Ok(())
    }
}

unsafe fn atomic(
    access: &Access,
    update: &Update,
    inputs: &[u64],
    outputs: &mut [u64],
    context: &Context,
) -> Result<(), String> {
    let Resolved { pointer, space } = resolve(access.space, inputs[0], access.bytes())?;
    match space {
        Space::Local => return Err("the address is in local memory, which has no atomics".into()),
        Space::Shared if access.len > 1 => {
            return Err("the address is in shared memory, which has no vector atomics".into());
        }
        _ => {}
    }
    // SAFETY: the caller vouches for the address.
    unsafe { host::update(pointer, access, update, space.is_shared(), &inputs[1..], outputs) };
    // A thread that brings a new operand isn't just waiting.
    let gives_way = context.site.mnemonic.starts_with("atom") || is_shuffled();
    if gives_way { poll(pointer.addr(), outputs[0] ^ inputs[1].rotate_left(32), 1, context) } else { Ok(()) }
}

/// With a seed, a turn also ends at each strong write, so that others can run between two.
fn is_shuffled() -> bool {
    with_thread(|thread| thread.launch.is_shuffled)
}

/// Lets other threads run, since this one may be waiting for what it `saw` at `address` to change.
fn poll(address: usize, saw: u64, loads: usize, context: &Context) -> Result<(), String> {
    if !is_launched() {
        return Ok(());
    }
    let poll = Poll { address, saw, loads, registers: context.registers, frame: (&raw const saw).addr() };
    request(Request::Poll(poll), context.site).map(drop)
}

fn map_to_block(address: u64, rank: u32) -> Result<u64, String> {
    with_thread(|thread| match volume(thread.geometry.get().cluster_size()) {
        _ if thread.read(Special::ClusterRank) == rank.into() => Ok(address),
        blocks if blocks <= rank.into() => Err(format!("there is no block {rank} in a cluster of {blocks}")),
        _ => {
            Err("`cpu::launch` can't reach another block's shared memory; the simulator can, with `cargo ptx sim`"
                .into())
        }
    })
}

fn arrive(barrier: Barrier, inputs: &[u64], site: Site) -> Result<u64, String> {
    let (id, warps) = barrier.target(inputs[0], inputs.get(1).copied().unwrap_or(0))?;
    let vote = inputs[inputs.len() - 1] & 1;
    Ok(barrier.result(request(Request::Barrier { barrier, id, warps, vote }, site)?.votes))
}

/// Waits for the lanes of `mask`, and gives each the inputs of all.
fn gather(mask: u32, inputs: &[u64], site: Site) -> Result<Rc<Gathered>, String> {
    let lane = with_thread(|thread| thread.rank % 32);
    if mask >> lane & 1 == 0 {
        return Err(format!("its own lane, {lane}, is missing from the mask {mask:#010x}"));
    }
    request(Request::Warp { mask, inputs: inputs.into() }, site)
}

fn gather_whole_warp(inputs: &[u64], site: Site) -> Result<Rc<Gathered>, String> {
    let warp = gather(u32::MAX, inputs, site)?;
    match warp.lanes.count_ones() {
        32 => Ok(warp),
        count => Err(format!("it needs all 32 lanes of its warp, which has {count} threads left")),
    }
}

/// Takes the thread's own lane of the warp's results, which the first lane to get here computes.
fn share(
    warp: &Gathered,
    outputs: &mut [u64],
    compute: impl FnOnce() -> Result<Vec<Lanes>, String>,
) -> Result<(), String> {
    let (results, lane) = (warp.results.get_or_init(compute).as_ref()?, with_thread(|thread| thread.rank % 32));
    outputs.iter_mut().zip(results).for_each(|(output, result)| *output = result[lane]);
    Ok(())
}

/// `ldmatrix`, or `stmatrix` if registers follow the addresses among the inputs.
fn move_squares(space: Space, squares: Squares, inputs: &[Lanes]) -> Result<Vec<Lanes>, String> {
    let square = |index: usize| {
        let mut words = inputs.get(1 + index).map_or([0; 32], |&register| squares.arrange(register));
        for (lane, word) in words.iter_mut().enumerate() {
            let row = resolve(space, inputs[0][8 * index + lane / 4], 16)?;
            if row.space != Space::Shared {
                return Err(format!("the address of lane {} is not in shared memory", 8 * index + lane / 4));
            }
            // SAFETY: the row lies in a shared buffer.
            unsafe {
                let pointer = row.pointer.add(lane % 4 * 4);
                if inputs.len() > 1 { host::write(pointer, 4, *word) } else { *word = host::read(pointer, 4) }
            }
        }
        Ok(squares.arrange(words))
    };
    (0..squares.count).map(square).collect()
}
