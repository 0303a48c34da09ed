//! Warp collectives: what the lanes that have met get from each other's values.

use super::atomic::Reduction;
use super::bits::{Int, Lanes, lanes};

/// What a shuffle gives for a lane that takes no part. PTX leaves it undefined, and zero would hide a use of it.
const UNDEFINED: u64 = 0xcdcd_cdcd;

/// How a shuffle names the lane that it reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Shuffle {
    Up,
    Down,
    Butterfly,
    Index,
}

impl Shuffle {
    /// The lane that `lane` reads, given its operands `b` and `c`, unless that is out of range.
    #[inline]
    pub fn source(self, lane: usize, b: u64, c: u64) -> Option<usize> {
        let (lane, b, c) = (lane as i32, b as i32 & 31, c as i32);
        let segment = c >> 8 & 31;
        let wanted = match self {
            Self::Up => lane - b,
            Self::Down => lane + b,
            Self::Butterfly => lane ^ b,
            Self::Index => lane & segment | b & !segment,
        };
        let bound = lane & segment | c & 31 & !segment;
        (if self == Self::Up { wanted >= bound } else { wanted <= bound }).then_some(wanted as usize)
    }
}

/// An instruction whose last operand is the mask of the lanes that take part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Collective {
    /// `bar.warp.sync`.
    Sync,
    Shuffle(Shuffle),
    All,
    Any,
    Uniform,
    Ballot,
    MatchAny(Int),
    MatchAll(Int),
    Reduce(Reduction, Int),
    Elect,
}

impl Collective {
    /// The two results of each lane of `members`, which is not empty, from the instruction's inputs.
    pub fn apply(self, members: u32, inputs: &[Lanes]) -> [Lanes; 2] {
        let (values, leader) = (&inputs[0], members.trailing_zeros() as usize);
        let holding = |ty: Int, value: u64| {
            lanes(members).fold(0, |mask, lane| mask | u32::from(ty.cut(values[lane] ^ value) == 0) << lane)
        };
        let ballot = || holding(Int::unsigned(1), 1);
        let for_all = |first: u32, second: bool| [[first.into(); 32], [second.into(); 32]];
        let for_each = |results: &dyn Fn(usize) -> (u64, bool)| {
            let mut outputs = [[0; 32]; 2];
            for lane in lanes(members) {
                let (first, second) = results(lane);
                (outputs[0][lane], outputs[1][lane]) = (first, second.into());
            }
            outputs
        };
        match self {
            Self::Sync => for_all(0, false),
            Self::Shuffle(mode) => for_each(&|lane| {
                let source = mode.source(lane, inputs[1][lane], inputs[2][lane]);
                let from = source.unwrap_or(lane);
                (if members >> from & 1 == 1 { values[from] & 0xffff_ffff } else { UNDEFINED }, source.is_some())
            }),
            Self::All => for_all((ballot() == members).into(), false),
            Self::Any => for_all((ballot() != 0).into(), false),
            Self::Uniform => for_all((holding(Int::unsigned(1), values[leader]) == members).into(), false),
            Self::Ballot => for_all(ballot(), false),
            Self::MatchAny(ty) => for_each(&|lane| (holding(ty, values[lane]).into(), false)),
            Self::MatchAll(ty) if holding(ty, values[leader]) == members => for_all(members, true),
            Self::MatchAll(_) => for_all(0, false),
            Self::Reduce(how, ty) => {
                let fold = |total, lane: usize| how.apply(total, ty.number(values[lane]));
                for_all(lanes(members & (members - 1)).fold(ty.number(values[leader]), fold) as u32, false)
            }
            Self::Elect => for_each(&|lane| (leader as u64, lane == leader)),
        }
    }
}
