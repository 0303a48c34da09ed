//! Runs a grid on the calling thread.
//!
//! Each GPU thread is a coroutine, which runs until it needs other threads and then hands the scheduler a [`Request`].
//! So a launch goes the same way every time, and a block in which no thread can run is known to be deadlocked.
//! Blocks run one after another, unless one spins on memory: then others start beside it.

mod rendezvous;
mod shared;
#[cfg(target_os = "linux")]
mod stack;
mod thread;

use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::rc::Rc;

#[cfg(not(target_os = "linux"))]
use corosensei::stack::DefaultStack;
use corosensei::stack::Stack;
use corosensei::{Coroutine, CoroutineResult};
use ptx_isa::Gather;

pub(crate) use self::rendezvous::{Barrier, Gathered, Request, lanes};
use self::rendezvous::{Rendezvous, Reply};
use self::shared::SharedMemory;
#[cfg(target_os = "linux")]
use self::stack::DefaultStack;
pub(crate) use self::thread::{Thread, pause, poll, request, with_thread};
pub use self::thread::{dynamic_shared, shared};
use crate::semantics::Site;

/// The most threads that are under way at once. Each has a stack, and systems limit a process's mappings.
const MOST_RESIDENT: usize = 16_384;
/// After this many polls in a row that see nothing new, a launch is taken to spin for ever.
const PATIENCE: usize = 1 << 20;
/// A block gives way to others when its threads have polled in vain this many times each, on average.
const TURN: usize = 16;

/// The sizes of a launch.
#[derive(Clone, Copy, Debug)]
pub struct Geometry {
    /// Blocks in the grid, along x, y and z.
    pub grid: [u32; 3],
    /// Threads in a block, along x, y and z.
    pub block: [u32; 3],
    /// Bytes of dynamic shared memory for each block.
    pub dynamic_shared: usize,
}

impl Geometry {
    const ONE_THREAD: Self = Self { grid: [1; 3], block: [1; 3], dynamic_shared: 0 };

    #[track_caller]
    fn check(self) {
        let Self { grid, block, dynamic_shared } = self;
        let within = |size: [u32; 3], most: [u32; 3]| (0..3).all(|axis| (1..=most[axis]).contains(&size[axis]));
        assert!(
            within(grid, [i32::MAX as u32, 65_535, 65_535]),
            "no GPU launches a grid of {grid:?}: each size must be at least 1, x below 2^31, and y and z below 65536"
        );
        assert!(
            within(block, [1024, 1024, 64]) && self.threads() <= 1024,
            "no GPU launches a block of {block:?}: it must have from 1 to 1024 threads, and at most 64 along z"
        );
        assert!(dynamic_shared <= 227 << 10, "no GPU gives a block {dynamic_shared} bytes of shared memory");
    }

    fn threads(self) -> usize {
        self.block.iter().product::<u32>() as usize
    }
}

/// The position of the `rank`-th point in a box, where x varies fastest.
fn position(rank: u64, size: [u32; 3]) -> [u32; 3] {
    let (width, height) = (u64::from(size[0]), u64::from(size[1]));
    [(rank % width) as u32, (rank / width % height) as u32, (rank / width / height) as u32]
}

/// Calls `kernel` once as each thread of a grid.
///
/// # Panics
///
/// If no GPU has such sizes, or a thread panics.
#[track_caller]
pub fn launch(geometry: Geometry, kernel: &dyn Fn()) {
    geometry.check();
    assert!(!thread::is_launched(), "a kernel can't launch another");
    let mut scheduler = Scheduler { geometry, kernel, spare_stacks: Vec::new(), idle_polls: 0 };
    let mut waiting = 0..geometry.grid.iter().copied().map(u64::from).product();
    let mut resident = VecDeque::new();
    loop {
        // Each block that is still here has spun, perhaps on one that is yet to start.
        if (resident.len() + 1) * geometry.threads() <= MOST_RESIDENT
            && let Some(rank) = waiting.next()
        {
            resident.push_front(Resident::new(geometry, position(rank, geometry.grid)));
        }
        let Some(mut block) = resident.pop_front() else { return };
        if scheduler.take_turn(&mut block) == Turn::Spun {
            resident.push_back(block);
        }
    }
}

/// A thread between two of its requests.
type Suspended = Coroutine<Reply, (Request, Site), (), DefaultStack>;

/// A block that is under way.
struct Resident {
    index: [u32; 3],
    /// The threads that have started and not ended. They go before the memory that they may point into.
    coroutines: Vec<Option<Suspended>>,
    memory: Rc<RefCell<SharedMemory>>,
    rendezvous: Rendezvous,
    /// What each thread last saw at each address that it polled.
    seen: HashMap<(usize, usize), i128>,
}

impl Resident {
    fn new(geometry: Geometry, index: [u32; 3]) -> Self {
        Self {
            index,
            coroutines: (0..geometry.threads()).map(|_| None).gather(),
            memory: Rc::new(RefCell::new(SharedMemory::new(geometry.dynamic_shared))),
            rendezvous: Rendezvous::new(geometry.block),
            seen: HashMap::new(),
        }
    }
}

#[derive(PartialEq)]
enum Turn {
    Finished,
    Spun,
}

struct Scheduler<'a> {
    geometry: Geometry,
    kernel: &'a dyn Fn(),
    spare_stacks: Vec<DefaultStack>,
    /// Polls since a thread last saw something new or ended.
    idle_polls: usize,
}

impl Scheduler<'_> {
    fn take_turn(&mut self, block: &mut Resident) -> Turn {
        let mut polls_left = TURN * block.coroutines.len();
        while let Some((rank, reply)) = block.rendezvous.next() {
            let mut coroutine = block.coroutines[rank].take().unwrap_or_else(|| self.spawn(block, rank));
            match coroutine.resume(reply) {
                CoroutineResult::Return(()) => {
                    self.spare_stacks.push(coroutine.into_stack());
                    self.idle_polls = 0;
                    block.rendezvous.returned(rank);
                }
                CoroutineResult::Yield((Request::Exit, site)) => {
                    coroutine.force_unwind();
                    self.spare_stacks.push(coroutine.into_stack());
                    self.idle_polls = 0;
                    block.rendezvous.submit(rank, Request::Exit, site);
                }
                CoroutineResult::Yield((request, site)) => {
                    block.coroutines[rank] = Some(coroutine);
                    if let Request::Poll { address, saw } = request {
                        let idle = block.seen.insert((rank, address), saw) == Some(saw);
                        self.idle_polls = if idle { self.idle_polls + 1 } else { 0 };
                        polls_left -= usize::from(idle);
                    }
                    if self.idle_polls >= PATIENCE {
                        let fault = format!("the launch spins for ever: {PATIENCE} polls in a row saw nothing change");
                        block.rendezvous.fail(rank, fault);
                    } else {
                        block.rendezvous.submit(rank, request, site);
                    }
                }
            }
            if polls_left == 0 {
                block.rendezvous.diverge();
                return Turn::Spun;
            }
        }
        Turn::Finished
    }

    fn spawn(&mut self, block: &Resident, rank: usize) -> Suspended {
        let stack = self.spare_stacks.pop().unwrap_or_default();
        let thread = Thread {
            geometry: self.geometry,
            block: block.index,
            index: position(rank as u64, self.geometry.block),
            rank,
            memory: Rc::clone(&block.memory),
            stack: stack.limit().get()..stack.base().get(),
        };
        let kernel = self.kernel;
        // SAFETY: `launch` owns every coroutine, and so ends or unwinds it while `kernel` is still borrowed.
        unsafe { Coroutine::with_stack_unchecked(stack, move |yielder, _| thread.run(yielder, kernel)) }
    }
}
