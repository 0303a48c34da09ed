//! What an instruction can reach.

use ptx_model::decode::Space;
use ptx_model::geometry::{ThreadId, position, volume};
use ptx_model::ops::{Arrivals, Lanes};

use super::warp::{Group, Warp, WarpId};
use crate::engines::{Copies, TensorCores};
use crate::error::{Cause, Fault, Outcome, Place, Witness};
use crate::launch::Launch;
use crate::memory::{Accessor, Memory, Use};
use crate::program::{Body, Instruction, Linked, Program};
use crate::registers::Registers;
use crate::sync::ClusterBarrier;
use crate::watch::{Actor, Event, Watcher};

/// What stays the same throughout a launch.
pub(super) struct Plan<'a> {
    pub program: &'a Program,
    pub linked: &'a Linked,
    pub launch: &'a Launch<'a>,
    /// The arguments, aligned for any access.
    pub parameters: Vec<u128>,
    pub blocks_per_cluster: usize,
    pub warps_per_block: usize,
    /// `%tid` of each of a block's warps, by axis.
    pub thread_indices: Vec<[Lanes; 3]>,
}

impl<'a> Plan<'a> {
    pub fn new(program: &'a Program, linked: &'a Linked, launch: &'a Launch<'a>) -> Self {
        let (geometry, warps_per_block) = (&launch.geometry, launch.geometry.threads().div_ceil(32));
        let word = |bytes: &[u8]| bytes.iter().rfold(0, |word, &byte| word << 8 | u128::from(byte));
        let indices = |warp: usize| {
            [0, 1, 2].map(|axis| {
                std::array::from_fn(|lane| position((32 * warp + lane) as u64, geometry.block)[axis].into())
            })
        };
        Self {
            program,
            linked,
            launch,
            parameters: launch.parameters.chunks(16).map(word).collect(),
            blocks_per_cluster: volume(geometry.cluster_size()) as usize,
            warps_per_block,
            thread_indices: (0..warps_per_block).map(indices).collect(),
        }
    }

    /// The `%ctaid` of the block that has this rank in a cluster.
    pub fn block_index(&self, cluster: u64, rank: usize) -> [u32; 3] {
        let (grid, size) = (self.launch.geometry.grid, self.launch.geometry.cluster_size());
        let (corner, inner) =
            (position(cluster, [0, 1, 2].map(|axis| grid[axis] / size[axis])), position(rank as u64, size));
        [0, 1, 2].map(|axis| corner[axis] * size[axis] + inner[axis])
    }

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
    /// The cluster's rank in the grid.
    pub index: u64,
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
    pub watcher: Option<&'a mut (dyn Watcher + 'static)>,
    /// What the watcher last said to [`Watcher::follows_steps`].
    pub tells_steps: bool,
}

impl Context<'_> {
    /// A group of a warp, as the watcher knows it.
    pub fn actor(&self, warp: WarpId, group: &Group) -> Actor {
        let (cluster, frame) = (self.common.index, group.frame.registers.0);
        Actor { cluster, warp: warp.in_cluster, lanes: group.lanes, step: group.step, frame }
    }

    /// Tells the watcher, if there is one.
    #[inline]
    pub fn tell(&mut self, actor: Actor, event: Event) -> Outcome {
        let Some(watcher) = &mut self.watcher else { return Ok(()) };
        let outcome = watcher.see(actor, event);
        self.tells_steps = watcher.follows_steps();
        outcome
    }

    /// Tells it what a group does, in an event that can't be a mistake.
    #[inline]
    pub fn mention(&mut self, warp: WarpId, group: &Group, event: Event) {
        let outcome = self.tell(self.actor(warp, group), event);
        debug_assert!(outcome.is_ok());
    }

    /// Where a thread is. If it is at the step of `group`, that has the calls which lead there.
    pub fn place(&self, Witness { cluster, warp, lane, step, note }: Witness, group: &Group) -> Place {
        let (plan, warps) = (self.plan, self.plan.warps_per_block);
        let thread = position((warp % warps * 32 + lane) as u64, plan.launch.geometry.block);
        let callers = group.callers.iter().rev().map(|&(call, _)| call).filter(|_| step == group.step);
        plan.program.place(ThreadId { block: plan.block_index(cluster, warp / warps), thread }, note, step, callers)
    }

    /// Gives a fault the place of the group that has caused it, unless it has its own.
    pub fn blame(
        &self,
        warp: WarpId,
        group: &Group,
        Cause { kind, message, lane, mut witnesses, help }: Cause,
    ) -> Fault {
        if witnesses.is_empty() {
            let (cluster, lane) = (self.common.index, lane.unwrap_or(group.first_lane()));
            witnesses.push(Witness { cluster, warp: warp.in_cluster, lane, step: group.step, note: String::new() });
        }
        Fault { kind, message, places: witnesses.into_iter().map(|witness| self.place(witness, group)).collect(), help }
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
    pub step: usize,
    pub warp: WarpId,
    /// Where `registers` start among the warp's.
    frame: usize,
    pub registers: Registers<'a>,
    pub accessor: Accessor<'a>,
}

impl<'a> Active<'a> {
    #[inline(always)]
    pub fn new(plan: &Plan<'a>, warp: &'a mut Warp, group: &Group) -> Self {
        let frame = &mut warp.registers[group.frame.registers.0..group.frame.registers.1];
        Self {
            mask: group.lanes,
            step: group.step,
            warp: warp.id,
            frame: group.frame.registers.0,
            registers: Registers { frame, constants: &plan.program.constants },
            accessor: Accessor { block: warp.id.block, locals: &mut warp.locals, top: group.frame.top },
        }
    }

    /// Tells the watcher what these of the lanes do.
    #[inline]
    pub fn tell(&self, context: &mut Context, lanes: u32, event: Event) -> Outcome {
        let (cluster, warp) = (context.common.index, self.warp.in_cluster);
        context.tell(Actor { cluster, warp, lanes, step: self.step, frame: self.frame }, event)
    }

    /// The first input, as an address, in every lane.
    #[inline(always)]
    pub fn addresses(&self, instruction: &Instruction) -> Lanes {
        self.registers.read(instruction.inputs[0]).map(|value| instruction.address(value))
    }

    /// One lane's inputs, with an address as the first.
    pub fn inputs_of(&self, instruction: &Instruction, lane: usize, inputs: &mut Vec<u64>) {
        inputs.clear();
        inputs.extend(instruction.inputs.iter().map(|&source| self.registers.read(source)[lane]));
        if let Some(address) = inputs.first_mut() {
            *address = instruction.address(*address);
        }
    }
}
