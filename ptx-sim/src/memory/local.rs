//! The local memory of a warp's threads.

use crate::error::{FaultKind, Outcome, fault};

/// A stack for each lane. They lie side by side, and grow together.
#[derive(Default, Hash)]
pub(crate) struct Locals {
    words: Vec<u128>,
    /// The bytes from one lane's stack to the next.
    stride: usize,
}

impl Locals {
    /// The most that a GPU gives a thread.
    pub const MOST: usize = 512 << 10;
    /// The address of the first frame, so that no variable is at null.
    pub const START: usize = 16;

    /// Makes room for the addresses below `top`.
    #[inline]
    pub fn reach(&mut self, top: usize) -> Outcome {
        if top > Self::MOST + Self::START {
            return fault(
                FaultKind::StackOverflow,
                "the stack has overflowed: a thread has at most 512 KiB of local memory",
            );
        }
        if top > self.stride {
            let (old, new) = (self.stride / 16, top.max(2 * self.stride).div_ceil(16));
            let mut words = vec![u128::from_ne_bytes([0xcd; 16]); 32 * new];
            (0..32).for_each(|lane| words[lane * new..][..old].copy_from_slice(&self.words[lane * old..][..old]));
            *self = Self { words, stride: 16 * new };
        }
        Ok(())
    }

    /// Lane 0's stack, and the bytes to the next lane's.
    pub(super) fn stacks(&mut self) -> (*mut u8, usize) {
        (self.words.as_mut_ptr().cast(), self.stride)
    }

    /// One lane's stack.
    pub fn of(&mut self, lane: usize) -> &mut [u8] {
        let words = &mut self.words[lane * self.stride / 16..][..self.stride / 16];
        // SAFETY: these are the words' own bytes, of which any value is valid.
        unsafe { std::slice::from_raw_parts_mut(words.as_mut_ptr().cast(), self.stride) }
    }
}
