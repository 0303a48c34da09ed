//! Tells a launch that spins for ever from one that only reads the same memory for a long time.
//!
//! After many polls that see nothing new, it looks at the threads themselves. Those that count their way to an end
//! have a different stack at each poll, and those that spin keep coming back to the same.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use super::rendezvous::Poll;

/// The loads in a row that must see nothing new before the threads are looked at.
const LOADS_BEFORE_A_LOOK: usize = 1 << 20;
/// After this many polls in a row that see nothing new, the launch is given up even if its threads still count.
const MOST_IDLE_POLLS: usize = 1 << 26;
/// The frames that suspend a thread, where its registers are saved, lie within this many bytes below [`Poll::frame`].
const SUSPENDING_FRAMES: usize = 1024;

#[derive(Default)]
pub(super) struct SpinDetector {
    idle_polls: usize,
    idle_loads: usize,
    /// The polls of the present look, and the states of the threads in its first half.
    looked_at: usize,
    states: HashSet<u64>,
}

impl SpinDetector {
    /// Notes that a thread has seen something new, or has ended.
    pub fn progress(&mut self) {
        self.idle_polls = 0;
        self.end_look();
    }

    /// Notes a poll that saw nothing new, and tells whether the launch spins for ever. Each thread that can run does so
    /// several times within `round` polls.
    ///
    /// # Safety
    ///
    /// The thread must be suspended in that poll, on a stack that ends at `stack.end`.
    pub unsafe fn spins(&mut self, poll: &Poll, stack: &Range<usize>, round: usize) -> bool {
        self.idle_polls += 1;
        self.idle_loads += poll.loads;
        if self.idle_loads >= LOADS_BEFORE_A_LOOK {
            let mut hasher = DefaultHasher::new();
            // SAFETY: the registers last while the thread is suspended.
            unsafe { &*poll.registers }.hash(&mut hasher);
            let lowest = (poll.frame - SUSPENDING_FRAMES).max(stack.start + (64 << 10));
            for address in (lowest.next_multiple_of(8)..stack.end).step_by(8) {
                // SAFETY: the word is mapped, and the read is volatile because it may never have been written.
                hasher.write_u64(unsafe { std::ptr::with_exposed_provenance::<u64>(address).read_volatile() });
            }
            self.looked_at += 1;
            if self.states.insert(hasher.finish()) && self.looked_at > round {
                self.end_look();
            }
        }
        self.looked_at > 2 * round || self.idle_polls >= MOST_IDLE_POLLS
    }

    fn end_look(&mut self) {
        (self.idle_loads, self.looked_at) = (0, 0);
        self.states.clear();
    }
}
