//! Catches a pointer that leads to one of a block's own variables.

use core::ops::Range;

/// On a GPU the check moves variables from registers to memory, so only a debug build has it.
pub const CHECKS_ADDRESSES: bool = cfg!(any(not(target_arch = "nvptx64"), debug_assertions));

/// Some bytes, the first instruction that writes them, and the last that would notice an earlier write.
pub struct Reach {
    bytes: Range<usize>,
    first_write: usize,
    last_use: usize,
}

impl Reach {
    pub fn to<T>(place: *const T, first_write: usize, last_use: usize) -> Self {
        Self { bytes: place.addr()..place.addr().saturating_add(size_of::<T>()), first_write, last_use }
    }

    fn clashes(&self, other: &Self) -> bool {
        let overlap = self.bytes.start < other.bytes.end && other.bytes.start < self.bytes.end;
        overlap && (self.first_write < other.last_use || other.first_write < self.last_use)
    }
}

pub fn byte_at(base: u128, offset: isize) -> *const u8 {
    core::ptr::without_provenance((base as usize).wrapping_add_signed(offset))
}

#[track_caller]
pub fn unaddressed(variables: &[Reach], targets: &[Reach]) {
    assert!(
        !variables.iter().any(|variable| targets.iter().any(|target| variable.clashes(target))),
        "this `ptx!` block reaches one of its variables through a pointer too, but Rust reads variables before the block \
         and writes them after it; use the pointer throughout, or split the block"
    );
}
