//! When a block reads and writes something, and whether the order could show.

use ptx_isa::Role;

/// The indices of the instructions that use something.
#[derive(Clone, Copy, Default)]
pub(super) struct Timing {
    pub first_write: Option<usize>,
    pub last_write: Option<usize>,
    pub last_read: Option<usize>,
    /// Whether the block has a loop, in which any instruction may follow any other.
    pub has_loop: bool,
}

impl Timing {
    pub fn of(instruction: usize, role: Role, has_loop: bool) -> Self {
        let write = (role != Role::In).then_some(instruction);
        Self { first_write: write, last_write: write, last_read: (role != Role::Out).then_some(instruction), has_loop }
    }

    pub fn merged(self, other: Self) -> Self {
        Self {
            first_write: self.first_write.into_iter().chain(other.first_write).min(),
            last_write: self.last_write.max(other.last_write),
            last_read: self.last_read.max(other.last_read),
            has_loop: self.has_loop || other.has_loop,
        }
    }

    /// The timing of what an operand's expression reads: Rust does that for each use of the operand.
    pub fn as_reads(self) -> Self {
        Self { first_write: None, last_write: None, last_read: self.last_read.max(self.last_write), ..self }
    }

    /// Whether this is written, and `other` read after that.
    pub fn precedes_read(self, other: Self) -> bool {
        self.first_write.zip(other.last_read).is_some_and(|(write, read)| self.has_loop || write < read)
    }

    /// Whether it would matter if this, which is written, and `other` were one place. Operands are written back in the
    /// order of their first writes, which is right unless their writes take turns.
    pub fn disturbs(self, other: Self) -> bool {
        let both_written = self.first_write.is_some() && other.first_write.is_some();
        let take_turns = self.first_write <= other.last_write && other.first_write <= self.last_write;
        self.precedes_read(other) || (both_written && (self.has_loop || take_turns))
    }
}
