//! From an address in a state space to the host's memory.

use std::ops::Range;

use ptx_model::decode::Space;

use super::global::View;
use super::local::Locals;
use super::shared::SharedLayout;
use super::window;
use crate::error::{Cause, FaultKind, Outcome};

/// What an access does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Use {
    Read,
    Write,
    Atomic,
}

/// All the memory that a cluster's threads have in common.
pub(crate) struct Memory<'a> {
    pub global: &'a mut View,
    /// That of each block in turn.
    pub shared: &'a mut [u128],
    pub layout: &'a SharedLayout,
    pub dynamic_shared: usize,
    pub blocks: usize,
    pub parameters: (&'a [u128], usize),
}

/// The lanes that make an access.
pub(crate) struct Accessor<'a> {
    /// The rank of their block in the cluster.
    pub block: usize,
    pub locals: &'a mut Locals,
    /// The end of their stacks.
    pub top: usize,
}

/// One allocation, as the addresses of some state space see it.
#[derive(Clone, Copy)]
pub(crate) struct Region {
    start: u64,
    len: u64,
    /// Where the address 0 would be in the host's memory.
    zero: *mut u8,
    /// The bytes from one lane's copy to the next, in local memory.
    pub stride: u32,
    /// Where it is, which is never the generic space.
    pub space: Space,
}

impl Region {
    /// Whether it holds `bytes` bytes at `address`, which is aligned to the power of two `alignment`.
    #[inline(always)]
    pub fn holds(&self, address: u64, bytes: u64, alignment: u64) -> bool {
        (bytes <= self.len)
            & (address.wrapping_sub(self.start) <= self.len.wrapping_sub(bytes))
            & (address & (alignment - 1) == 0)
    }

    /// What tells it from the other allocations of its space: its global address, or its offset in any block's memory.
    pub fn allocation(&self) -> u64 {
        if self.space == Space::Shared { window::split_shared(self.start).1.into() } else { self.start }
    }

    /// Where an address that it holds is in the host's memory.
    #[inline(always)]
    pub fn pointer(&self, address: u64, lane: usize) -> *mut u8 {
        self.zero.wrapping_add(lane * self.stride as usize).wrapping_add(address as usize)
    }
}

impl Memory<'_> {
    /// The allocation that holds an access, if the access is allowed. A 32-bit address must have been cut to 32 bits.
    #[inline(always)]
    pub fn region(
        &mut self,
        by: &mut Accessor,
        space: Space,
        address: u64,
        bytes: u64,
        alignment: u64,
        how: Use,
    ) -> Outcome<Region> {
        let (found, window) = match space {
            Space::Generic => (window::of(address), window::start(window::of(address))),
            Space::Param if address < window::PARAMETERS => (Space::Local, 0),
            _ => (space, 0),
        };
        let region = |range: Range<usize>, origin: u64, host: *mut u8, stride, space| Region {
            start: origin + range.start as u64,
            len: range.len() as u64,
            zero: host.wrapping_sub(origin as usize),
            stride,
            space,
        };
        let region = match found {
            Space::Shared | Space::SharedCluster => {
                let (rank, offset) = window::split_shared(address);
                // A GPU ignores the rank in a block's own space, and code that computes such an address may leave it out.
                let block = if found == Space::Shared && rank == 0 { by.block } else { rank };
                if block >= self.blocks || found == Space::Shared && block != by.block {
                    return Err(self.not_in_reach(address, block));
                }
                let host = self.shared.as_mut_ptr().wrapping_add(block * self.layout.words(self.dynamic_shared)).cast();
                let range = self.layout.around(offset as usize, self.dynamic_shared);
                region(range, address - u64::from(offset), host, 0, Space::Shared)
            }
            Space::Local => {
                let (stacks, stride) = by.locals.stacks();
                region(Locals::START..by.top, window, stacks, stride as u32, found)
            }
            Space::Param => region(
                0..self.parameters.1,
                window + window::PARAMETERS,
                self.parameters.0.as_ptr().cast_mut().cast(),
                0,
                found,
            ),
            Space::Global | Space::Const | Space::Generic => match self.global.find(address) {
                Some((range, is_constant)) => {
                    let host = std::ptr::with_exposed_provenance_mut(range.start as usize);
                    region(
                        0..(range.end - range.start) as usize,
                        range.start,
                        host,
                        0,
                        if is_constant { Space::Const } else { Space::Global },
                    )
                }
                None => return Err(self.unallocated(address, bytes)),
            },
        };
        let is_allowed = match region.space {
            Space::Const | Space::Param => how == Use::Read,
            Space::Local => how != Use::Atomic,
            other => found != Space::Const || other == Space::Const,
        };
        if is_allowed && region.holds(address, bytes, alignment) {
            Ok(region)
        } else {
            Err(self.refuse(region, address, bytes, alignment))
        }
    }

    /// Whether a pointer of the host's is into the cluster's shared memory.
    pub fn is_shared(&self, pointer: *const u8) -> bool {
        self.shared.as_ptr_range().contains(&pointer.cast())
    }

    #[cold]
    fn not_in_reach(&self, address: u64, block: usize) -> Box<Cause> {
        let why = match block < self.blocks {
            true => "is in another block, and so needs `.shared::cluster`",
            false => "is in no block of the cluster",
        };
        Cause::new(
            FaultKind::Address,
            format!("the access is out of bounds: the shared address {:#x} {why}", address as u32),
        )
    }

    #[cold]
    fn unallocated(&self, address: u64, bytes: u64) -> Box<Cause> {
        let place = match (window::of(address), self.global.device.nearest(address)) {
            (Space::Global, _) if address < 4096 => format!("{address:#x}, which is null"),
            (Space::Global, _) if let Some(range) = self.global.device.freed(address) => {
                let (offset, len) = (address - range.start, range.end - range.start);
                let place = format!("{bytes} bytes at offset {offset} in a buffer of {len} bytes");
                return Cause::new(FaultKind::Address, format!("the memory has been freed: {place}"));
            }
            (Space::Global, None) => format!("{address:#x}, which is outside every allocation"),
            (Space::Global, Some(range)) => {
                format!(
                    "offset {} in a buffer of {} bytes",
                    address.wrapping_sub(range.start) as i64,
                    range.end - range.start
                )
            }
            (Space::SharedCluster, _) => format!("{address:#x}, which is a generic address of shared memory"),
            (space, _) => format!("{address:#x}, which is a generic address of {space} memory"),
        };
        Cause::new(FaultKind::Address, format!("the access is out of bounds: {bytes} bytes at {place}"))
    }

    #[cold]
    fn refuse(&self, region: Region, address: u64, bytes: u64, alignment: u64) -> Box<Cause> {
        let name = match region.space {
            Space::Shared => match self.layout.nearest(window::split_shared(address).1 as usize, self.dynamic_shared).1
            {
                Some(name) => format!("the shared variable `{name}`"),
                None => "dynamic shared memory".into(),
            },
            Space::Local => "the thread's local memory".into(),
            Space::Param => "the kernel's parameters".into(),
            Space::Const => "a constant".into(),
            _ => "a buffer".into(),
        };
        let place = format!(
            "{bytes} bytes at offset {} in {name} of {} bytes",
            address.wrapping_sub(region.start) as i64,
            region.len
        );
        match region.space {
            _ if !region.holds(address, bytes, 1) => {
                Cause::new(FaultKind::Address, format!("the access is out of bounds: {place}"))
            }
            _ if !region.holds(address, bytes, alignment) => Cause::new(
                FaultKind::Misaligned,
                format!("the access is misaligned: {place}, which must be aligned to {alignment}"),
            ),
            Space::Local => Cause::new(FaultKind::Address, format!("local memory has no atomics: {place}")),
            Space::Global => Cause::new(FaultKind::Address, format!("the address is not in constant memory: {place}")),
            _ => Cause::new(FaultKind::Address, format!("the memory is read-only: {place}")),
        }
    }
}
