//! mbarriers. As on a GPU, the whole state of one is in its eight bytes of shared memory.

use std::fmt;

use crate::error::{FaultKind, Outcome, fault};

const MOST: i64 = (1 << 20) - 1;
/// The top two bits of one that is initialised. Neither zeros nor fresh shared memory have them.
const VALID: u64 = 0b10;

#[derive(Clone, Copy)]
pub(crate) struct MbarrierState {
    /// The parity of the present phase.
    pub phase: bool,
    expected: i64,
    pub pending: i64,
    bytes: i64,
}

impl MbarrierState {
    pub fn from_bits(bits: u64) -> Self {
        let field = |shift: u32| (bits >> shift) as i64 & MOST;
        Self { phase: bits >> 61 & 1 == 1, expected: field(0), pending: field(20), bytes: (bits << 3) as i64 >> 43 }
    }

    pub fn bits(self) -> u64 {
        let counts = (self.bytes & (2 * MOST + 1)) << 40 | self.pending << 20 | self.expected;
        VALID << 62 | u64::from(self.phase) << 61 | counts as u64
    }
}

impl fmt::Display for MbarrierState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { phase, expected, pending, bytes } = *self;
        write!(f, "whose phase of parity {} lacks {pending} of {expected} arrivals and {bytes} bytes", u8::from(phase))
    }
}

/// The place of an mbarrier.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct MbarrierRef(*mut u64);

impl MbarrierRef {
    /// # Safety
    ///
    /// `pointer` must be to eight aligned bytes, which outlast the result and which no other host thread uses.
    pub unsafe fn new(pointer: *mut u8) -> Self {
        Self(pointer.cast())
    }

    pub fn address(self) -> usize {
        self.0.addr()
    }

    fn store(self, bits: u64) {
        // SAFETY: as `new` demands.
        unsafe { self.0.write(bits) };
    }

    pub fn init(self, count: u32) -> Outcome {
        match i64::from(count) {
            count @ 1..=MOST => {
                self.store(MbarrierState { phase: false, expected: count, pending: count, bytes: 0 }.bits());
                Ok(())
            }
            _ => fault(FaultKind::Operands, format!("an mbarrier counts from 1 to {MOST} arrivals, not {count}")),
        }
    }

    pub fn invalidate(self) {
        self.store(0);
    }

    pub fn state(self) -> Outcome<MbarrierState> {
        // SAFETY: as `new` demands.
        match unsafe { self.0.read() } {
            bits if bits >> 62 == VALID => Ok(MbarrierState::from_bits(bits)),
            _ => fault(FaultKind::Operands, "the mbarrier is not initialised"),
        }
    }

    /// Adds to the arrivals that each phase expects, and to the arrivals and the bytes that this one lacks. If it then
    /// lacks none, the next phase begins. This gives the state before.
    pub fn add(self, expected: i64, pending: i64, bytes: i64) -> Outcome<MbarrierState> {
        let old = self.state()?;
        let mut new = MbarrierState {
            expected: old.expected + expected,
            pending: old.pending + pending,
            bytes: old.bytes + bytes,
            ..old
        };
        if !(0..=MOST).contains(&new.pending) || new.expected < 0 || new.bytes.abs() > MOST {
            return fault(FaultKind::Operands, format!("the count is out of range for an mbarrier {old}"));
        }
        if new.pending == 0 && new.bytes == 0 {
            (new.phase, new.pending) = (!new.phase, new.expected);
        }
        self.store(new.bits());
        Ok(old)
    }
}
