//! Runs a grid on the calling thread.
//!
//! Each GPU thread is a coroutine, which runs until it needs other threads and then hands the scheduler a [`Request`].
//! So a launch goes the same way every time, and a block in which no thread can run is known to be deadlocked.
//! Blocks run one after another, unless one spins on memory: then others start beside it. With a seed, a few run side by
//! side in any case, and a generator chooses the block and the thread for each turn.

use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::rc::Rc;

use corosensei::stack::{DefaultStack, Stack};
use corosensei::{Coroutine, CoroutineResult};
use fastrand::Rng;

use super::rendezvous::{Rendezvous, Reply, Request, Site};
use super::shared::SharedMemory;
use super::spin::SpinDetector;
use super::stacks::MOST_STACKS;
use super::thread::{Common, Thread, is_launched};
use super::watchdog::Watchdog;
use crate::geometry::{Geometry, position, volume};

/// A block gives way to others when its threads have polled in vain this many times each, on average.
const POLLS_PER_TURN: usize = 16;
/// The blocks that take turns from the start, if there is a seed.
const SHUFFLED_BLOCKS: usize = 4;

/// Calls `kernel` once as each thread of a grid. Each `seed` gives an order of its own.
///
/// # Panics
///
/// If no GPU has such sizes, or a thread panics.
#[track_caller]
pub fn launch(geometry: Geometry, seed: Option<u64>, kernel: &dyn Fn()) {
    if let Err(reason) = geometry.check() {
        panic!("{reason}");
    }
    assert!(!is_launched(), "a kernel can't launch another");
    #[cfg(unix)]
    super::overflow::install_handler();
    let common = Rc::new(Common::new(seed.is_some()));
    common.stacks.borrow_mut().reserve(geometry.threads());
    let watchdog =
        if geometry.threads() > 1 || volume(geometry.grid) > 1 { Watchdog::start() } else { Watchdog::default() };
    let (spin, random) = (SpinDetector::default(), seed.map(Rng::with_seed));
    Launch { geometry, kernel, resident: VecDeque::new(), common, spin, watchdog, random }.run();
}

/// A thread between two of its requests, and its stack.
type Suspended = (Coroutine<Reply, (Request, Site), (), DefaultStack>, Range<usize>);

/// A block that is under way.
struct Resident {
    index: [u32; 3],
    /// The threads that have started and not ended. They go before the memory that they may point into.
    threads: Vec<Option<Suspended>>,
    memory: Rc<RefCell<SharedMemory>>,
    rendezvous: Rendezvous,
    /// What each thread last saw at each address that it polled.
    seen: HashMap<(usize, usize), u64>,
    /// The polls in vain after which it has spun.
    polls_left: usize,
}

/// Why a block stops running.
#[derive(PartialEq)]
enum Pause {
    Ended,
    Spun,
    /// The generator has said so.
    Interrupted,
}

impl Resident {
    fn new(geometry: Geometry, index: [u32; 3]) -> Self {
        Self {
            index,
            threads: (0..geometry.threads()).map(|_| None).collect::<Vec<_>>(),
            memory: Rc::new(RefCell::new(SharedMemory::new(geometry.dynamic_shared))),
            rendezvous: Rendezvous::new(geometry.block),
            seen: HashMap::new(),
            polls_left: POLLS_PER_TURN * geometry.threads(),
        }
    }
}

/// The whole state of a launch.
struct Launch<'a> {
    geometry: Geometry,
    kernel: &'a dyn Fn(),
    /// The blocks that wait for their next turn.
    resident: VecDeque<Resident>,
    common: Rc<Common>,
    spin: SpinDetector,
    watchdog: Watchdog,
    random: Option<Rng>,
}

impl Launch<'_> {
    fn run(mut self) {
        let geometry = self.geometry;
        let mut unstarted = 0..volume(geometry.grid);
        let mut wanted = if self.random.is_some() { SHUFFLED_BLOCKS } else { 1 };
        loop {
            let room = (MOST_STACKS / geometry.threads()).saturating_sub(self.resident.len());
            for rank in unstarted.by_ref().take(wanted.min(room)) {
                self.resident.push_front(Resident::new(geometry, position(rank, geometry.grid)));
            }
            let chosen = self.random.as_mut().map_or(0, |random| random.usize(..self.resident.len().max(1)));
            let Some(mut block) = self.resident.remove(chosen) else { return };
            let pause = self.resume(&mut block);
            // A block that has spun may wait for one that is yet to start.
            wanted = usize::from(pause != Pause::Interrupted);
            if pause != Pause::Ended {
                self.resident.push_back(block);
            }
        }
    }

    /// Gives turns to the threads of a block.
    fn resume(&mut self, block: &mut Resident) -> Pause {
        let turn = POLLS_PER_TURN * block.threads.len();
        while let Some((rank, reply)) = block.rendezvous.next(self.random.as_mut()) {
            let (mut coroutine, stack) = block.threads[rank].take().unwrap_or_else(|| self.spawn(block, rank));
            match self.watchdog.time(|| coroutine.resume(reply)) {
                CoroutineResult::Return(()) | CoroutineResult::Yield((Request::Exit, _)) => {
                    coroutine.force_unwind();
                    self.common.stacks.borrow_mut().put_back(coroutine.into_stack());
                    self.spin.progress();
                    block.rendezvous.end(rank);
                }
                CoroutineResult::Yield((request, site)) => {
                    let mut spins = false;
                    if let Request::Poll(poll) = &request {
                        if block.seen.insert((rank, poll.address), poll.saw) == Some(poll.saw) {
                            block.polls_left -= 1;
                            // SAFETY: the thread has just been suspended in this poll.
                            spins = unsafe { self.spin.spins(poll, &stack, 2 * turn * (self.resident.len() + 1)) };
                        } else {
                            self.spin.progress();
                        }
                    }
                    block.threads[rank] = Some((coroutine, stack));
                    if spins {
                        block
                            .rendezvous
                            .fail(rank, "the launch spins for ever, on memory that no thread changes".into());
                    } else {
                        block.rendezvous.submit(rank, &request, site);
                    }
                }
            }
            if block.polls_left == 0 {
                block.polls_left = turn;
                block.rendezvous.stop_waiting_for_active_lanes();
                return Pause::Spun;
            }
            if self.random.as_mut().is_some_and(Rng::bool) {
                return Pause::Interrupted;
            }
        }
        Pause::Ended
    }

    fn spawn(&mut self, block: &Resident, rank: usize) -> Suspended {
        let stack = self.common.stacks.borrow_mut().take();
        let range = stack.limit().get()..stack.base().get();
        let mut thread =
            Thread::new(Rc::clone(&self.common), self.geometry, block.index, rank, Rc::clone(&block.memory));
        thread.stack = range.clone();
        let kernel = self.kernel;
        // SAFETY: the launch owns every coroutine, and so ends or unwinds it while `kernel` is still borrowed.
        (unsafe { Coroutine::with_stack_unchecked(stack, move |yielder, _| thread.run(yielder, kernel)) }, range)
    }
}
