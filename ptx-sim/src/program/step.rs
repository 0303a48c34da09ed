//! One decoded instruction.

use ptx_model::decode::{Access, Operation, Scope, Space};
use ptx_model::ops::matrix::{Fragment, Product, Shape};
use ptx_model::ops::{Reduction, Special, Update};

use crate::registers::{Computation, Register, Source};

pub(crate) struct Step {
    pub guard: Option<Guard>,
    /// Its place in an order of its function's steps in which a join comes after all that leads to it. Diverged lanes
    /// come together again because those that are furthest behind run first.
    pub order: u32,
    pub action: Action,
}

#[derive(Clone, Copy)]
pub(crate) struct Guard {
    pub predicate: Source,
    pub inverted: bool,
}

// With a tag of its own, it is told apart by one jump.
#[repr(u8)]
pub(crate) enum Action {
    Compute(Computation),
    Special(Special, Register),
    /// The address of the module's shared variable that has this index.
    SharedAddress(usize, Register),
    /// The address of this offset in the function's local frame.
    LocalAddress(u64, Register),
    Branch(usize),
    /// `brx.idx`.
    BranchTable(Source, Box<[usize]>),
    Call(Box<Call>),
    Return,
    Common(Operation, Instruction),
    Asynchronous(Asynchronous, Instruction),
    /// `alloca`.
    Allocate(Instruction),
    SaveStack(Instruction),
    RestoreStack(Instruction),
    /// `%total_smem_size`, or with what a GPU reserves `%aggr_smem_size`.
    AllShared {
        with_reserved: bool,
        to: Register,
    },
}

impl Action {
    /// What it reads, but for a call's arguments.
    pub fn inputs(&self) -> &[Source] {
        match self {
            Self::Compute(computation) => computation.inputs(),
            Self::BranchTable(index, _) => std::slice::from_ref(index),
            Self::Call(call) if let Callee::Indirect(pointer) = &call.callee => std::slice::from_ref(pointer),
            _ => self.instruction().map_or(&[], |instruction| &instruction.inputs),
        }
    }

    /// The registers that it writes.
    pub fn outputs(&self) -> impl Iterator<Item = Register> {
        let (listed, single, passed): (&[Option<Register>], _, &[Passed]) = match *self {
            Self::Compute(ref computation) => (computation.outputs(), None, &[]),
            Self::Special(_, to) | Self::SharedAddress(_, to) | Self::LocalAddress(_, to) => (&[], Some(to), &[]),
            Self::AllShared { to, .. } => (&[], Some(to), &[]),
            Self::Call(ref call) => (&[], None, &call.results),
            _ => (self.instruction().map_or(&[], |instruction| &instruction.outputs), None, &[]),
        };
        listed.iter().copied().flatten().chain(single).chain(passed.iter().filter_map(Passed::register))
    }

    /// The steps that it may branch to.
    pub fn targets(&self) -> &[usize] {
        match self {
            Self::Branch(target) => std::slice::from_ref(target),
            Self::BranchTable(_, targets) => targets,
            _ => &[],
        }
    }

    fn instruction(&self) -> Option<&Instruction> {
        match self {
            Self::Common(_, instruction) | Self::Asynchronous(_, instruction) => Some(instruction),
            Self::Allocate(instruction) | Self::SaveStack(instruction) | Self::RestoreStack(instruction) => {
                Some(instruction)
            }
            _ => None,
        }
    }
}

/// The operands of an instruction that is more than arithmetic, in the order of its statement.
pub(crate) struct Instruction {
    pub inputs: Box<[Source]>,
    pub outputs: Box<[Option<Register>]>,
    /// What is added to the first input, if that is an address. Other addresses have had their offsets added.
    pub offset: u64,
    /// The bits of the first input that count, if that is an address.
    pub address_mask: u64,
    /// The inputs that are `_`.
    pub sinks: u32,
}

impl Instruction {
    /// The address that it takes from this value of its first input.
    #[inline(always)]
    pub fn address(&self, value: u64) -> u64 {
        value.wrapping_add(self.offset) & self.address_mask
    }
}

/// Where an argument or a result is, in the caller or in the function.
#[derive(Clone, Copy)]
pub(crate) enum Passed {
    Constant(u64),
    Register(Register),
    /// In the local frame.
    Frame {
        offset: usize,
        size: usize,
    },
}

impl Passed {
    pub fn register(&self) -> Option<Register> {
        if let Self::Register(register) = *self { Some(register) } else { None }
    }

    /// Its bytes.
    pub fn size(self) -> usize {
        if let Self::Frame { size, .. } = self { size } else { 8 }
    }
}

pub(crate) enum Callee {
    Direct(usize),
    Indirect(Source),
}

pub(crate) struct Call {
    pub callee: Callee,
    pub arguments: Vec<Passed>,
    pub results: Vec<Passed>,
}

/// What only the simulator runs: the work of the engines, the waits for it, and `wmma`'s accesses.
///
/// Where an operand is optional, a field has its index among the inputs.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Asynchronous {
    Mbarrier(Space, Mbarrier),
    ClusterArrive {
        releases: bool,
    },
    ClusterWait,
    /// `cp.async`.
    Copy {
        source_size: Option<usize>,
        ignore: Option<usize>,
    },
    /// `cp.async.mbarrier.arrive`.
    ArriveAfterCopies {
        space: Space,
        increments: bool,
    },
    CommitCopies,
    /// `cp.async.wait_group`, or with no input `cp.async.wait_all`.
    WaitForCopies,
    Bulk(Bulk),
    Tensor(TensorCopy),
    CommitBulk,
    WaitForBulk {
        only_reads: bool,
    },
    /// `st.async`, or with an update `red.async`.
    Remote(Access, Option<Update>),
    /// `tensormap.replace`.
    ReplaceField(Space, Field),
    /// `tensormap.cp_fenceproxy`.
    CopyMap,
    Wgmma(Wgmma),
    /// `wgmma.fence`.
    FenceWgmma,
    CommitWgmma,
    WaitForWgmma,
    Wmma(WmmaTransfer),
}

impl Asynchronous {
    /// Whether lanes wait for others there.
    pub fn is_joint(&self) -> bool {
        use Asynchronous::*;
        matches!(self, ClusterWait | Wgmma(_) | FenceWgmma | CommitWgmma | WaitForWgmma | Wmma(_))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mbarrier {
    Init,
    Invalidate,
    ExpectBytes,
    CompleteBytes,
    /// This and the next have a scope unless they are relaxed.
    Arrive {
        drops: bool,
        count: Option<usize>,
        bytes: Option<usize>,
        scope: Option<Scope>,
    },
    Test {
        by_parity: bool,
        scope: Option<Scope>,
    },
    PendingCount,
}

/// Where a bulk or tensor copy goes, and so how its end is known.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Destination {
    /// To shared memory, with an mbarrier, and perhaps to each block of a mask.
    Shared { space: Space, mbarrier: usize, blocks: Option<usize> },
    /// To global memory, in a bulk group.
    Global,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Bulk {
    pub destination: Destination,
    pub source: Space,
    /// For a reduction, what it does to elements of how many bytes.
    pub update: Option<(Update, usize)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct TensorCopy {
    pub destination: Destination,
    /// The inputs that are the shared address and the map. The coordinates follow the map.
    pub shared: usize,
    pub map: usize,
    pub dimensions: usize,
    pub im2col: bool,
    pub offsets: Option<usize>,
    pub reduction: Option<Reduction>,
}

/// A field of a tensor map.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Field {
    Address,
    Rank,
    BoxSize,
    Size,
    Stride,
    ElementStride,
    ElementType,
    Interleave,
    Swizzle,
    Fill,
}

/// `wgmma.mma_async`. Its inputs are D, then A or its descriptor, then B's descriptor, and then the rest.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Wgmma {
    pub shape: Shape,
    pub product: Product,
    pub a_in_registers: bool,
    /// The metadata, which its selector follows.
    pub sparse: Option<usize>,
    pub scale_d: usize,
    pub scales: [Option<usize>; 2],
    pub transposes: [Option<usize>; 2],
}

/// `wmma.load` or `wmma.store`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct WmmaTransfer {
    pub space: Space,
    pub fragment: Fragment,
    /// Whether the fragment's rows lie along memory.
    pub by_rows: bool,
    pub stride: Option<usize>,
}
