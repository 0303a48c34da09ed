//! Decodes how an instruction reaches memory.

use std::fmt;

use super::mnemonic::{Mnemonic, format, int};
use crate::ops::float::{Arithmetic, ArithmeticOp, Encoding};
use crate::ops::{Int, Reduction, Update};

/// A state space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Space {
    Generic,
    Global,
    Const,
    Local,
    Param,
    /// That of the thread's own block.
    Shared,
    /// That of any block in its cluster.
    SharedCluster,
}

impl Space {
    const NAMES: [(&str, Self); 10] = [
        ("generic", Self::Generic),
        ("global", Self::Global),
        ("const", Self::Const),
        ("local", Self::Local),
        ("param", Self::Param),
        ("shared", Self::Shared),
        ("shared::cluster", Self::SharedCluster),
        ("shared::cta", Self::Shared),
        ("param::entry", Self::Param),
        ("param::func", Self::Param),
    ];

    /// The first space in a mnemonic.
    pub fn of(mnemonic: &Mnemonic) -> Self {
        mnemonic.choose(&Self::NAMES).unwrap_or(Self::Generic)
    }

    /// Whether it is shared memory, of the block or of the cluster.
    #[inline]
    pub fn is_shared(self) -> bool {
        matches!(self, Self::Shared | Self::SharedCluster)
    }
}

impl fmt::Display for Space {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Self::NAMES[*self as usize].0)
    }
}

/// How an access or a fence is ordered with others. `.volatile` counts as relaxed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Ordering {
    Weak,
    Relaxed,
    Acquire,
    Release,
    AcquireRelease,
    Sequential,
}

impl Ordering {
    /// The ordering in a mnemonic.
    pub fn of(mnemonic: &Mnemonic) -> Option<Self> {
        mnemonic.choose(&[
            ("volatile", Self::Relaxed),
            ("cv", Self::Relaxed),
            ("relaxed", Self::Relaxed),
            ("acquire", Self::Acquire),
            ("release", Self::Release),
            ("acq_rel", Self::AcquireRelease),
            ("sc", Self::Sequential),
        ])
    }
}

/// The threads that an ordering holds for, from few to all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Scope {
    Block,
    Cluster,
    Gpu,
    System,
}

impl Scope {
    /// The scope in a mnemonic.
    pub fn of(mnemonic: &Mnemonic) -> Option<Self> {
        let scopes = [
            ("cta", Self::Block),
            ("cluster", Self::Cluster),
            ("gpu", Self::Gpu),
            ("gl", Self::Gpu),
            ("sys", Self::System),
        ];
        mnemonic.choose(&scopes)
    }
}

/// How an instruction reaches memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Access {
    pub space: Space,
    /// The bytes in an element.
    pub size: usize,
    /// The number of elements.
    pub len: usize,
    /// Whether a load extends an element's sign.
    pub signed: bool,
    pub ordering: Ordering,
    pub scope: Scope,
}

impl Access {
    /// That of a load, a store or an atomic.
    pub fn of(mnemonic: &Mnemonic) -> Option<Self> {
        let (ty, is_atomic) = (int(*mnemonic.types.first()?), matches!(mnemonic.opcode(), "atom" | "red"));
        Some(Self {
            space: Space::of(mnemonic),
            size: ty.bits as usize / 8,
            len: mnemonic.number_after("v").unwrap_or(1),
            signed: ty.signed,
            ordering: Ordering::of(mnemonic).unwrap_or(if is_atomic { Ordering::Relaxed } else { Ordering::Weak }),
            scope: Scope::of(mnemonic).unwrap_or(if is_atomic { Scope::Gpu } else { Scope::System }),
        })
    }

    /// The bytes that it touches, which are also its alignment.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.size * self.len
    }

    /// The type of the words that it moves: an element, or half of one that has 128 bits.
    #[inline]
    pub fn word(&self) -> Int {
        Int { bits: 8 * self.size.min(8) as u32, signed: self.signed }
    }

    /// How many words it moves.
    #[inline]
    pub fn words(&self) -> usize {
        self.size.div_ceil(8) * self.len
    }
}

/// What an atomic or a reduction does to each element.
pub fn update(mnemonic: &Mnemonic) -> Option<Update> {
    if let Some(update) = mnemonic.choose(&[("exch", Update::Exchange), ("cas", Update::CompareAndSwap)]) {
        return Some(update);
    }
    let (ty, reduction) = (*mnemonic.types.first()?, mnemonic.reduction()?);
    let Some(format) = format(ty) else { return Some(Update::Integer(reduction, int(ty))) };
    let op = match reduction {
        Reduction::Add => ArithmeticOp::Add,
        _ => ArithmeticOp::extremum(reduction == Reduction::Max),
    };
    let mut arithmetic = Arithmetic::plain(op, format);
    arithmetic.modifiers.ftz = format.encoding == Encoding::F32 && !mnemonic.has("noftz");
    Some(Update::Float(arithmetic))
}
