//! The stacks of a launch's threads.
//!
//! Each takes two memory mappings, of which a process may have about 65,000. So launches on several of the host's
//! threads share a budget, and wait for each other when it is spent.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use corosensei::stack::{DefaultStack, Stack};

/// The most stacks that one launch has.
pub(super) const MOST_STACKS: usize = 16_384;
/// The stacks for all the launches that run one block at a time.
const POOL: usize = 8192;

static LEFT_IN_POOL: Mutex<usize> = Mutex::new(POOL);
static RETURNED: Condvar = Condvar::new();
/// Held by the one launch that has more stacks than it took from the pool.
static BEYOND_POOL: Mutex<()> = Mutex::new(());

#[derive(Default)]
pub(super) struct Stacks {
    spare: Vec<DefaultStack>,
    /// The end of each stack, by its start.
    ranges: BTreeMap<usize, usize>,
    taken: usize,
    beyond_pool: Option<MutexGuard<'static, ()>>,
}

impl Stacks {
    /// Waits until the budget has `count` stacks, and takes them.
    pub fn reserve(&mut self, count: usize) {
        let left = LEFT_IN_POOL.lock().unwrap_or_else(PoisonError::into_inner);
        *RETURNED.wait_while(left, |left| *left < count).unwrap_or_else(PoisonError::into_inner) -= count;
        self.taken += count;
    }

    /// A mebibyte of stack, above a guard.
    pub fn take(&mut self) -> DefaultStack {
        self.spare.pop().unwrap_or_else(|| {
            if self.ranges.len() == self.taken {
                self.beyond_pool = Some(BEYOND_POOL.lock().unwrap_or_else(PoisonError::into_inner));
            }
            let stack = DefaultStack::default();
            self.ranges.insert(stack.limit().get(), stack.base().get());
            stack
        })
    }

    pub fn put_back(&mut self, stack: DefaultStack) {
        self.spare.push(stack);
    }

    pub fn contain(&self, address: usize) -> bool {
        self.ranges.range(..=address).next_back().is_some_and(|(_, &end)| address < end)
    }
}

impl Drop for Stacks {
    fn drop(&mut self) {
        self.spare.clear();
        *LEFT_IN_POOL.lock().unwrap_or_else(PoisonError::into_inner) += self.taken;
        RETURNED.notify_all();
    }
}
