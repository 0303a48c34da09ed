//! Where the lanes of a load, a store or an atomic go. They are checked together, an allocation at a time.

use ptx_model::decode::{Access, Space};
use ptx_model::ops::{Lanes, lanes};

use super::context::{Active, Context};
use crate::error::{Outcome, in_lane};
use crate::memory::{Locals, Region, Use};
use crate::program::Instruction;
use crate::registers::{all_if_in, mask_where, with_wide_vectors};
use crate::watch::{Touch, Touches};

/// The part of an instruction's accesses that lies in one allocation.
pub(super) struct Reach<'a> {
    /// It holds the access of each lane of the mask.
    pub region: Region,
    pub mask: u32,
    /// Whether all lanes reach the same bytes.
    pub is_uniform: bool,
    /// Where the first lane's access is in the host's memory, and how far each lane's is from there.
    pub first: *mut u8,
    distances: &'a Lanes,
}

impl Reach<'_> {
    #[inline(always)]
    pub fn pointer(&self, lane: usize) -> *mut u8 {
        self.first.wrapping_add(self.distances[lane % 32] as usize)
    }

    /// Adds what the lanes touch, with `len` bytes each.
    #[inline(always)]
    pub fn list(&self, len: usize, touches: &mut Touches) {
        if self.is_uniform {
            touches.push(Touch { lanes: self.mask, count: 1, address: self.first.addr(), len });
        } else if self.region.space == Space::Local {
            let stack = |lane: usize| self.region.pointer(self.region.allocation(), lane).addr() - Locals::START;
            let addresses = std::array::from_fn(|lane| self.pointer(lane).addr().wrapping_sub(stack(lane)) as u64);
            Touch::coalesce(self.mask, len, 0, &addresses, touches);
        } else {
            Touch::coalesce(self.mask, len, self.first.addr(), self.distances, touches);
        }
    }

    /// Calls `transfer` with each lane, and the place and the size of its word that has this index. The loop is
    /// compiled for each size.
    #[inline(always)]
    pub fn for_each_word(&self, access: &Access, index: usize, mut transfer: impl FnMut(usize, *mut u8, usize)) {
        macro_rules! with_size {
            ($size:literal) => {
                if self.mask == u32::MAX {
                    for lane in 0..32 {
                        transfer(lane, self.pointer(lane).wrapping_add(index * $size), $size);
                    }
                } else {
                    for lane in lanes(self.mask) {
                        transfer(lane % 32, self.pointer(lane).wrapping_add(index * $size), $size);
                    }
                }
            };
        }
        match access.size {
            1 => with_size!(1),
            2 => with_size!(2),
            4 => with_size!(4),
            _ => with_size!(8),
        }
    }
}

/// Calls `visit` for each allocation that the active lanes reach.
#[inline(always)]
pub(super) fn by_region(
    context: &mut Context,
    active: &mut Active,
    (instruction, access, how): (&Instruction, &Access, Use),
    mut visit: impl FnMut(&mut Context, &mut Active, &Reach) -> Outcome,
) -> Outcome {
    let (mut rest, bytes) = (active.mask, access.bytes() as u64);
    while rest != 0 {
        // A load may have overwritten the addresses of earlier lanes, but not of these.
        let (lane, operand) = (rest.trailing_zeros() as usize % 32, active.registers.read(instruction.inputs[0]));
        let (address, mut distances) = (instruction.address(operand[lane]), [0; 32]);
        let region =
            in_lane(lane, context.memory.region(&mut active.accessor, access.space, address, bytes, bytes, how))?;
        let spread = measure(&mut distances, operand, instruction, address, rest);
        let holds = |distance: u64| region.holds(address.wrapping_add(distance), bytes, bytes);
        // No distance is larger than the spread, or less aligned, so one test usually does for the whole warp.
        let holds_all = spread.cast_signed() >= 0 && holds(spread);
        let mask = if holds_all { rest } else { rest & with_wide_vectors(|| mask_where(&distances, holds)) };
        if region.stride != 0 {
            for (lane, distance) in (0..).zip(&mut distances) {
                *distance = distance.wrapping_add(lane * u64::from(region.stride));
            }
        }
        let (first, is_uniform) = (region.pointer(address, 0), spread == 0 && region.stride == 0);
        in_lane(lane, visit(context, active, &Reach { region, mask, is_uniform, first, distances: &distances }))?;
        rest &= !mask;
    }
    Ok(())
}

/// Finds how far from `first` the address is that each lane of `mask` takes from `operand`. It gives their spread,
/// which has each bit that any of those distances has.
#[inline(always)]
fn measure(distances: &mut Lanes, operand: &Lanes, instruction: &Instruction, first: u64, mask: u32) -> u64 {
    with_wide_vectors(move || {
        // Copies, so that the compiler sees that the stores below change none of these.
        let (operand, &Instruction { offset, address_mask, .. }, mut spread) = (*operand, instruction, 0);
        for lane in 0..32 {
            distances[lane] =
                (operand[lane].wrapping_add(offset) & address_mask).wrapping_sub(first) & all_if_in(mask, lane);
            spread |= distances[lane];
        }
        spread
    })
}
