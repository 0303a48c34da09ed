//! A warp, and the groups that its lanes have diverged into.

use ptx_model::ops::Lanes;

use crate::error::{FaultKind, Outcome, fault};
use crate::memory::Locals;
use crate::program::{Body, Program, Step};
use crate::registers::Registers;

/// The most registers in all the frames of one warp, which limits recursion.
const MOST_REGISTERS: usize = 1 << 18;

/// Where a warp is in its cluster.
#[derive(Clone, Copy, Default)]
pub(super) struct WarpId {
    /// The rank of its block in the cluster.
    pub block: usize,
    pub in_block: usize,
    pub in_cluster: usize,
}

/// One call of a function.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Frame {
    pub function: usize,
    /// Where its registers start and end among the warp's.
    pub registers: (usize, usize),
    /// Where its variables start in local memory, and where the stack ends.
    pub locals: usize,
    pub top: usize,
}

/// What lanes that can't run wait for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Wait {
    /// For the rest of `mask` to come to the same instruction, with the same `operand`.
    Lanes {
        mask: u32,
        operand: u32,
    },
    Barrier(usize),
    Cluster,
    /// For the other warps of the warpgroup to have issued this many `wgmma`s.
    Warpgroup(usize),
}

/// The last look at memory that may be part of a wait.
#[derive(Clone, Copy, Hash)]
pub(super) struct Poll {
    pub step: usize,
    /// What it saw, if it looked at an mbarrier.
    pub mbarrier: Option<u64>,
}

/// Lanes that are at the same step, through the same calls.
#[derive(Clone, Default, Hash)]
pub(super) struct Group {
    pub lanes: u32,
    pub step: usize,
    pub frame: Frame,
    /// The step and the frame of each call that is under way, outermost first.
    pub callers: Vec<(usize, Frame)>,
    pub last_poll: Option<Poll>,
    /// Whether it has polled since it last branched back.
    pub has_polled: bool,
    /// Whether it has given way for the rest of the warp's turn.
    pub has_yielded: bool,
}

impl Group {
    /// Takes out the lanes of `mask`, as a group of their own.
    pub fn split_off(&mut self, mask: u32) -> Self {
        let taken = Self { lanes: self.lanes & mask, ..self.clone() };
        self.lanes &= !mask;
        taken
    }

    pub fn note_poll(&mut self, mbarrier: Option<u64>) {
        (self.last_poll, self.has_polled) = (Some(Poll { step: self.step, mbarrier }), true);
    }

    pub fn first_lane(&self) -> usize {
        self.lanes.trailing_zeros() as usize
    }

    /// The lanes of all of them.
    pub fn lanes_of(groups: &[Self]) -> u32 {
        groups.iter().fold(0, |lanes, group| lanes | group.lanes)
    }

    fn has_the_calls_of(&self, other: &Self) -> bool {
        self.frame.locals == other.frame.locals
            && self.frame.function == other.frame.function
            && self.callers == other.callers
    }
}

#[derive(Default)]
pub(super) struct Warp {
    pub id: WarpId,
    /// The frames of the calls that are under way. Groups in different functions may use the same ones, each with its
    /// own lanes.
    pub registers: Vec<Lanes>,
    pub locals: Locals,
    /// The lanes that exist and haven't ended.
    pub running: u32,
    pub ready: Vec<Group>,
    pub waiting: Vec<(Group, Wait)>,
    /// The turns in which one group has used up the warp's time, since the others last had theirs.
    pub overruns: u8,
}

impl Warp {
    /// The frame for a call of `body` from `caller`, for which it makes room.
    #[inline]
    pub fn enter(&mut self, caller: &Frame, function: usize, body: &Body) -> Outcome<Frame> {
        let registers = (caller.registers.1, caller.registers.1 + body.registers.max(8));
        if registers.1 > MOST_REGISTERS {
            return fault(FaultKind::StackOverflow, "the stack has overflowed: the calls are nested too deeply");
        }
        self.registers.resize(self.registers.len().max(registers.1), [0; 32]);
        let locals = caller.top.max(Locals::START).next_multiple_of(body.frame.1.max(1));
        let top = locals + body.frame.0;
        self.locals.reach(top).map(|()| Frame { function, registers, locals, top })
    }

    /// Those of the function that a group is in.
    #[inline]
    pub fn registers_of<'a>(&'a mut self, program: &'a Program, group: &Group) -> Registers<'a> {
        let (start, end) = group.frame.registers;
        Registers { frame: &mut self.registers[start..end], constants: &program.constants }
    }

    /// Lets a group run, unless it has no lanes.
    pub fn make_ready(&mut self, group: Group) {
        if group.lanes != 0 {
            self.ready.push(group);
        }
    }

    /// Lets a group go on to the step after its own.
    pub fn advance(&mut self, mut group: Group) {
        group.step += 1;
        self.make_ready(group);
    }

    /// Takes the group that is furthest behind, with all that are at its step, and gives the order of the next one.
    #[inline]
    pub fn next_group(&mut self, steps: &[Step]) -> Option<(Group, u32)> {
        if self.ready.len() <= 1 {
            return self.ready.pop_if(|group| !group.has_yielded).map(|group| (group, u32::MAX));
        }
        let candidates = self.ready.iter().enumerate().filter(|(_, group)| !group.has_yielded);
        let (index, _) =
            candidates.min_by_key(|(_, group)| (usize::MAX - group.callers.len(), steps[group.step].order))?;
        let (mut group, mut next) = (self.ready.swap_remove(index), u32::MAX);
        self.ready.retain(|other| {
            if other.has_yielded || !other.has_the_calls_of(&group) {
                return true;
            }
            if other.step == group.step {
                (group.lanes, group.frame.top) = (group.lanes | other.lanes, group.frame.top.max(other.frame.top));
            } else {
                next = next.min(steps[other.step].order);
            }
            other.step != group.step
        });
        Some((group, next))
    }
}
