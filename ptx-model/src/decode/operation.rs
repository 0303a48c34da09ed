//! What an instruction does, with no strings left.

use super::memory::{self, Access, Ordering, Scope, Space};
use super::mnemonic::{Mnemonic, int};
use super::statement::Statement;
use super::{arithmetic, convert, matrix, video};
use crate::ops::matrix::{Mma, Squares};
use crate::ops::{Collective, Compute, Repack, Shuffle, Update};

/// What an instruction does with the inputs and outputs of its [`Statement`].
///
/// These are the instructions that both ways of running have. The simulator decodes the asynchronous ones itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Operation {
    Compute(Compute),
    Load(Access),
    Store(Access),
    /// `atom`, or with no outputs `red`.
    Atomic(Access, Update),
    Fence(Ordering, Scope),
    /// `fence.proxy.async`.
    AsyncProxyFence,
    /// `cvta`.
    ToGeneric(Space),
    /// `cvta.to`.
    FromGeneric(Space),
    /// `isspacep`.
    IsIn(Space),
    /// `mapa`.
    MapToBlock(Space),
    /// `getctarank`.
    BlockOf(Space),
    Barrier(Barrier),
    Collective(Collective),
    ActiveMask,
    Mma(Mma),
    LoadMatrix(Space, Squares),
    StoreMatrix(Space, Squares),
    MoveMatrix,
    Branch,
    Exit,
    Trap,
    Sleep,
    /// It changes nothing that a program can see, as a hint to a cache doesn't. Its results are opaque.
    Hint,
}

/// What a thread does at one of its block's barriers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum BarrierKind {
    Sync,
    Arrive,
    /// `.red.popc`.
    Count,
    /// `.red.and`.
    All,
    /// `.red.or`.
    Any,
}

/// `bar` or `barrier`. Its inputs are the barrier's number, perhaps a count of threads, and perhaps a vote.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Barrier {
    /// What the thread does there.
    pub kind: BarrierKind,
    /// Whether a warp's lanes must arrive by the same instruction.
    pub aligned: bool,
    counted: bool,
}

impl Barrier {
    /// Whether it reduces a predicate, which is its last input.
    pub fn votes(&self) -> bool {
        !matches!(self.kind, BarrierKind::Sync | BarrierKind::Arrive)
    }

    /// From its first two inputs, the barrier's number, and how many warps take part unless all do.
    ///
    /// # Errors
    ///
    /// With the reason, if there is no such barrier or count.
    #[inline]
    pub fn target(&self, id: u64, threads: u64) -> Result<(usize, Option<usize>), String> {
        let (id, threads) = (id as u32 as usize, if self.counted { threads as u32 as usize } else { 0 });
        if id > 15 {
            return Err(format!("there is no barrier {id}: a block's are 0 to 15"));
        }
        if !threads.is_multiple_of(32) || threads == 0 && self.kind == BarrierKind::Arrive {
            return Err(format!("it counts {threads} threads, which is not a positive multiple of 32"));
        }
        Ok((id, (threads != 0).then_some(threads / 32)))
    }

    /// Its result, when this many threads have voted false and true.
    pub fn result(&self, [against, votes]: [usize; 2]) -> u64 {
        match self.kind {
            BarrierKind::All => (against == 0).into(),
            BarrierKind::Any => (votes != 0).into(),
            _ => votes as u64,
        }
    }
}

impl Operation {
    /// What a statement does, if that has a model here.
    pub fn of(statement: &Statement) -> Option<Self> {
        let Statement { mnemonic, inputs, outputs, .. } = statement;
        let space = Space::of(mnemonic);
        let squares = || {
            let count = mnemonic.number_after("x").filter(|_| mnemonic.has("m8n8"))?;
            Some(Squares { count, transposed: mnemonic.has("trans") })
        };
        Some(match mnemonic.opcode() {
            "mov" => {
                let (from, to) = (inputs[0].ty.bits.min(64), outputs[0].ty.bits.min(64));
                Self::Compute(Compute::Repack(Repack { from, to, count: inputs.len() as u32 }))
            }
            "cvt" => Self::Compute(Compute::Convert(convert::decode(mnemonic)?)),
            "st" | "red" if mnemonic.has("async") || mnemonic.has("bulk") => return None,
            "ld" | "ldu" => Self::Load(Access::of(mnemonic)?),
            "st" => Self::Store(Access::of(mnemonic)?),
            "atom" | "red" => Self::Atomic(Access::of(mnemonic)?, memory::update(mnemonic)?),
            "fence" if mnemonic.words.iter().any(|word| word.starts_with("async")) => Self::AsyncProxyFence,
            "fence" | "membar" => {
                let implied =
                    if mnemonic.opcode() == "fence" { Ordering::AcquireRelease } else { Ordering::Sequential };
                Self::Fence(Ordering::of(mnemonic).unwrap_or(implied), Scope::of(mnemonic).unwrap_or(Scope::Block))
            }
            "cvta" if mnemonic.has("to") => Self::FromGeneric(space),
            "cvta" => Self::ToGeneric(space),
            "isspacep" => Self::IsIn(space),
            "mapa" => Self::MapToBlock(space),
            "getctarank" => Self::BlockOf(space),
            "bar" if mnemonic.has("warp") => Self::Collective(Collective::Sync),
            "bar" | "barrier" if !mnemonic.has("cluster") => Self::Barrier(barrier(statement)),
            "shfl" | "vote" | "match" | "redux" | "elect" => Self::Collective(collective(mnemonic)?),
            "activemask" => Self::ActiveMask,
            "mma" => Self::Mma(matrix::mma(mnemonic)?),
            "ldmatrix" => Self::LoadMatrix(space, squares()?),
            "stmatrix" => Self::StoreMatrix(space, squares()?),
            "movmatrix" => Self::MoveMatrix,
            "bra" => Self::Branch,
            "exit" => Self::Exit,
            "trap" => Self::Trap,
            "nanosleep" => Self::Sleep,
            "prefetch" | "prefetchu" | "applypriority" | "discard" | "createpolicy" | "pmevent" | "trace"
            | "setmaxnreg" => Self::Hint,
            // Launches never overlap.
            "griddepcontrol" => Self::Hint,
            opcode if opcode.starts_with('v') => Self::Compute(Compute::Video(video::decode(statement)?)),
            _ => Self::Compute(arithmetic::decode(statement)?),
        })
    }
}

fn barrier(statement: &Statement) -> Barrier {
    use BarrierKind::*;
    let mnemonic = &statement.mnemonic;
    Barrier {
        kind: mnemonic.choose(&[("arrive", Arrive), ("popc", Count), ("and", All), ("or", Any)]).unwrap_or(Sync),
        aligned: mnemonic.opcode() == "bar" || mnemonic.has("aligned"),
        counted: statement.inputs.len() > 1 + usize::from(mnemonic.has("red")),
    }
}

fn collective(mnemonic: &Mnemonic) -> Option<Collective> {
    use Collective::{All, Any, Ballot, Uniform};
    use Shuffle::*;
    let ty = mnemonic.types.first().copied();
    match mnemonic.opcode() {
        "shfl" => {
            mnemonic.choose(&[("up", Up), ("down", Down), ("bfly", Butterfly), ("idx", Index)]).map(Collective::Shuffle)
        }
        "vote" => mnemonic.choose(&[("all", All), ("any", Any), ("uni", Uniform), ("ballot", Ballot)]),
        "match" if mnemonic.has("any") => Some(Collective::MatchAny(int(ty?))),
        "match" => Some(Collective::MatchAll(int(ty?))),
        "redux" if mnemonic.has("f32") => None,
        "redux" => Some(Collective::Reduce(mnemonic.reduction()?, int(ty?))),
        _ => Some(Collective::Elect),
    }
}
