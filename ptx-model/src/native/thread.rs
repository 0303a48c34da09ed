//! The GPU thread that the running code stands for.

use std::cell::{Cell, Ref, RefCell};
use std::ops::Range;
use std::ptr::NonNull;
use std::rc::Rc;

use corosensei::Yielder;

use super::rendezvous::{Rendezvous, Reply, Request, Site};
use super::shared::SharedMemory;
use super::stacks::Stacks;
use crate::geometry::{Geometry, ThreadId, position};
use crate::ops::Special;

/// What the threads of a launch have in common.
#[derive(Default)]
pub(super) struct Common {
    pub stacks: RefCell<Stacks>,
    clock: Cell<u64>,
    /// Whether the launch has a seed.
    pub is_shuffled: bool,
}

impl Common {
    pub fn new(is_shuffled: bool) -> Self {
        Self { is_shuffled, ..Self::default() }
    }

    pub fn is_in_a_stack(&self, address: usize) -> bool {
        self.stacks.borrow().contain(address)
    }
}

pub(super) struct Thread {
    pub launch: Rc<Common>,
    /// The kernel adds its cluster size.
    pub geometry: Cell<Geometry>,
    pub id: ThreadId,
    /// Its place among the block's threads.
    pub rank: usize,
    /// Its local memory, with the guard below it.
    pub stack: Range<usize>,
    memory: Rc<RefCell<SharedMemory>>,
    /// The plain loads in this turn.
    loads: Cell<usize>,
}

/// Points into the frame of [`Thread::run`].
#[derive(Clone, Copy)]
struct Running {
    thread: NonNull<Thread>,
    yielder: NonNull<Yielder<Reply, (Request, Site)>>,
}

thread_local! {
    /// Set exactly while a coroutine runs its kernel.
    static RUNNING: Cell<Option<Running>> = const { Cell::new(None) };

    /// Code outside a launch is the only thread of a launch that never ends.
    static ALONE: Thread =
        Thread::new(Rc::default(), Geometry::new([1; 3], [1; 3]), [0; 3], 0, Rc::new(SharedMemory::new(0).into()));
}

impl Thread {
    pub fn new(
        launch: Rc<Common>,
        geometry: Geometry,
        block: [u32; 3],
        rank: usize,
        memory: Rc<RefCell<SharedMemory>>,
    ) -> Self {
        let id = ThreadId { block, thread: position(rank as u64, geometry.block) };
        Self { launch, geometry: geometry.into(), id, rank, stack: 0..0, memory, loads: 0.into() }
    }

    pub fn run(self, yielder: &Yielder<Reply, (Request, Site)>, kernel: &dyn Fn()) {
        struct Leave<'a>(&'a Thread);
        impl Drop for Leave<'_> {
            fn drop(&mut self) {
                // A thread that is unwound for another's panic isn't running.
                if RUNNING.take().is_some() && std::thread::panicking() {
                    eprintln!("note: the kernel panicked in {}", self.0.id);
                }
            }
        }
        let _leave = Leave(&self);
        RUNNING.set(Some(Running { thread: NonNull::from(&self), yielder: yielder.into() }));
        kernel();
    }

    pub fn shared(&self) -> Ref<'_, SharedMemory> {
        self.memory.borrow()
    }

    pub fn read(&self, special: Special) -> u64 {
        let mut clock = self.launch.clock.get();
        let value = special.read(&self.geometry.get(), self.id.block, self.rank, &mut clock);
        self.launch.clock.set(clock);
        value
    }

    /// Counts a plain load, and gives the number of those in this turn.
    pub fn count_load(&self) -> usize {
        self.loads.set(self.loads.get() + 1);
        self.loads.get()
    }
}

pub(super) fn is_launched() -> bool {
    RUNNING.get().is_some()
}

pub(super) fn with_thread<T>(function: impl FnOnce(&Thread) -> T) -> T {
    match RUNNING.get() {
        // SAFETY: `Thread::run` is further up this stack.
        Some(running) => function(unsafe { running.thread.as_ref() }),
        None => ALONE.with(function),
    }
}

/// Lets other threads run until the request is met.
pub(super) fn request(request: Request, site: Site) -> Reply {
    with_thread(|thread| thread.loads.set(0));
    match RUNNING.take() {
        Some(running) => {
            // SAFETY: `Thread::run` is further up this stack.
            let reply = unsafe { running.yielder.as_ref() }.suspend((request, site));
            RUNNING.set(Some(running));
            reply
        }
        None => {
            let mut rendezvous = Rendezvous::new([1; 3]);
            rendezvous.next(None);
            rendezvous.submit(0, &request, site);
            rendezvous.next(None).ok_or("there is no launch for the thread to leave")?.1
        }
    }
}

/// Holds the launch to the options of the `#[kernel]` that calls this as it starts. One that is not given is empty.
///
/// It panics if a GPU's driver would refuse the launch.
#[track_caller]
#[unsafe(export_name = concat!("ptx_model_enter_kernel_", env!("CARGO_PKG_VERSION")))]
fn enter_kernel(max_threads: &[u32], cluster: &[u32]) {
    if !is_launched() {
        return;
    }
    let geometry = Geometry { cluster: cluster.try_into().ok(), ..with_thread(|thread| thread.geometry.get()) };
    if let &[most] = max_threads {
        let threads = geometry.threads();
        assert!(
            threads <= most as usize,
            "the launch has {threads} threads in a block, but the kernel has `max_threads = {most}`"
        );
    }
    if let Err(reason) = geometry.check() {
        panic!("{reason}");
    }
    with_thread(|thread| thread.geometry.set(geometry));
}

/// The shared address of the buffer that a call site of `shared!` has in the current block.
///
/// # Panics
///
/// If no GPU has room for the block's buffers.
pub fn shared(site: u64, size: usize, align: usize) -> u32 {
    with_thread(|thread| {
        let address = thread.memory.borrow_mut().buffer(Some(site), size, align);
        match thread.shared().check_total() {
            Err(reason) if is_launched() => panic!("{reason}"),
            _ => address,
        }
    })
}

/// The shared address of the current block's dynamic shared memory.
pub fn dynamic_shared() -> u32 {
    with_thread(|thread| thread.memory.borrow_mut().buffer(None, 0, 1))
}
