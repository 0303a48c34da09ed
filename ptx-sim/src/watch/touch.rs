//! The bytes of an access, and the lanes that make it.

use ptx_model::ops::{Lanes, lanes};
use smallvec::SmallVec;

/// Elements that lie side by side, and that some lanes touch. The address is the host's, but in local memory the
/// thread's own.
#[derive(Clone, Copy)]
pub(crate) struct Touch {
    /// Those that touch the first element. Each further element is touched by the lanes after those of the one before.
    pub lanes: u32,
    pub count: u32,
    pub address: usize,
    /// The bytes in an element, which are a power of two if there are several.
    pub len: usize,
}

impl Touch {
    /// That of one lane.
    pub fn by(lane: usize, address: usize, len: usize) -> Self {
        Self { lanes: 1 << lane, count: 1, address, len }
    }

    /// Adds those of the lanes of `mask`, each at its distance from `base`. A warp mostly reads a few words, or rows of
    /// them, so that the checks have few touches to look at.
    pub fn coalesce(mask: u32, len: usize, base: usize, distances: &Lanes, touches: &mut Touches) {
        let mut rest = mask;
        while rest != 0 {
            let first = rest.trailing_zeros() as usize;
            let neighbours = &distances[first..first + (rest >> first).trailing_ones() as usize];
            let run = |step: usize| {
                1 + neighbours.array_windows().take_while(|&&[a, b]| b.wrapping_sub(a) == step as u64).count() as u32
            };
            let span = |count: u32| u32::MAX >> (32 - count) << first;
            let (address, count) = (base.wrapping_add(neighbours[0] as usize), run(len));
            let lanes = span(if count == 1 { run(0) } else { 1 });
            rest &= !(lanes | span(count));
            match touches.last_mut() {
                Some(last) if (last.address, last.count) == (address, count) => last.lanes |= lanes,
                _ => touches.push(Self { lanes, count, address, len }),
            }
        }
    }

    /// The bytes of all its elements.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.len * self.count as usize
    }

    /// The lowest of its lanes.
    #[inline]
    pub fn lane(&self) -> usize {
        self.lanes.trailing_zeros() as usize % 32
    }

    /// The same as one touch for each lane.
    #[inline]
    pub fn by_lane(&self) -> impl Iterator<Item = Self> + use<> {
        let Self { count, address, len, .. } = *self;
        lanes(self.lanes)
            .flat_map(move |first| (0..count as usize).map(move |at| Self::by(first + at, address + at * len, len)))
    }
}

/// Room for those of one instruction.
pub(crate) type Touches = SmallVec<[Touch; 32]>;
