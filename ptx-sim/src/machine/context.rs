//! What an instruction can reach.

use ptx_model::decode::Space;
use ptx_model::geometry::{ThreadId, position};
use ptx_model::ops::{Arrivals, Lanes};

use super::warp::{Group, Warp, WarpId};
use crate::engines::{Copies, TensorCores};
use crate::error::{Cause, Fault, Outcome, Place};
use crate::launch::Launch;
use crate::memory::{Accessor, Memory, Use};
use crate::program::{Body, Instruction, Linked, Program};
use crate::registers::Registers;
use crate::sync::ClusterBarrier;

/// What stays the same throughout a launch.
pub(super) struct Plan<'a> {
    pub program: &'a Program,
    pub linked: &'a Linked,
    pub launch: &'a Launch<'a>,
    /// The arguments, aligned for any access.
    pub parameters: Vec<u128>,
    pub blocks_per_cluster: usize,
    pub warps_per_block: usize,
}

impl<'a> Plan<'a> {
    /// That of a function which is under way.
    pub fn body(&self, function: usize) -> &'a Body {
        self.program.functions[function].body.as_ref().expect("only a function with a body is entered")
    }
}

/// What a block's warps have in common.
#[derive(Default)]
pub(super) struct Block {
    /// `%ctaid`.
    pub index: [u32; 3],
    /// The mask of its warps that haven't ended.
    pub running: u32,
    pub barriers: [Arrivals; 16],
    /// For each warp whose barrier has opened since its last turn, the votes there.
    pub opened: [Option<[usize; 2]>; 32],
    pub tensor_cores: TensorCores,
}

/// What a cluster's warps have in common, but for memory.
#[derive(Default)]
pub(super) struct Common {
    pub blocks: Vec<Block>,
    pub barrier: ClusterBarrier,
    pub copies: Copies,
    pub clock: u64,
}

/// What has happened in a round of turns.
#[derive(Default)]
pub(super) struct Activity {
    /// Some lanes have run.
    pub ran: bool,
    /// Something has happened that can't happen for ever, or that may end another's wait.
    pub progressed: bool,
    /// Some lanes may be waiting for another cluster.
    pub polled_global: bool,
}

pub(super) struct Context<'a> {
    pub plan: &'a Plan<'a>,
    pub memory: Memory<'a>,
    pub common: &'a mut Common,
    pub activity: Activity,
}

impl Context<'_> {
    /// Where a lane of a group is, at `step`.
    pub fn place(&self, warp: WarpId, group: &Group, lane: usize, step: usize, note: String) -> Place {
        let thread = position((32 * warp.in_block + lane) as u64, self.plan.launch.geometry.block);
        let thread = ThreadId { block: self.common.blocks[warp.block].index, thread };
        self.plan.program.place(thread, note, step, group.callers.iter().rev().map(|&(call, _)| call))
    }

    /// Gives a fault the place of the group that has caused it.
    pub fn blame(&self, warp: WarpId, group: &Group, Cause { kind, message, lane }: Cause) -> Fault {
        let place = self.place(warp, group, lane.unwrap_or(group.first_lane()), group.step, String::new());
        Fault { kind, message, places: vec![place] }
    }

    /// The pointer for one lane's access.
    pub fn pointer(
        &mut self,
        active: &mut Active,
        space: Space,
        address: u64,
        (bytes, alignment): (u64, u64),
        how: Use,
        lane: usize,
    ) -> Outcome<*mut u8> {
        let region = self.memory.region(&mut active.accessor, space, address, bytes, alignment, how);
        crate::error::in_lane(lane, region).map(|region| region.pointer(address, lane))
    }
}

/// The lanes that run an instruction, and what is theirs alone.
pub(super) struct Active<'a> {
    pub mask: u32,
    pub warp: WarpId,
    pub registers: Registers<'a>,
    pub accessor: Accessor<'a>,
}

impl<'a> Active<'a> {
    #[inline(always)]
    pub fn new(plan: &Plan<'a>, warp: &'a mut Warp, group: &Group) -> Self {
        let frame = &mut warp.registers[group.frame.registers.0..group.frame.registers.1];
        Self {
            mask: group.lanes,
            warp: warp.id,
            registers: Registers { frame, constants: &plan.program.constants },
            accessor: Accessor { block: warp.id.block, locals: &mut warp.locals, top: group.frame.top },
        }
    }

    /// The first input, as an address, in every lane.
    #[inline(always)]
    pub fn addresses(&self, instruction: &Instruction) -> Lanes {
        let mut addresses = *self.registers.read(instruction.inputs[0]);
        addresses
            .iter_mut()
            .for_each(|address| *address = address.wrapping_add(instruction.offset) & instruction.address_mask);
        addresses
    }

    /// One lane's inputs, with an address as the first.
    pub fn inputs_of(&self, instruction: &Instruction, lane: usize, inputs: &mut Vec<u64>) {
        inputs.clear();
        inputs.extend(instruction.inputs.iter().map(|&source| self.registers.read(source)[lane]));
        if let Some(address) = inputs.first_mut() {
            *address = address.wrapping_add(instruction.offset) & instruction.address_mask;
        }
    }
}
