//! The GPU thread that the running code stands for.

use std::cell::{Cell, Ref, RefCell};
use std::fmt;
use std::ops::Range;
use std::ptr::NonNull;
use std::rc::Rc;

use corosensei::Yielder;
use ptx_isa::Space;

use super::Geometry;
use super::rendezvous::{Rendezvous, Reply, Request};
use super::shared::SharedMemory;
use crate::semantics::{Fault, Site};

pub(crate) struct Thread {
    pub geometry: Geometry,
    /// `%ctaid`.
    pub block: [u32; 3],
    /// `%tid`.
    pub index: [u32; 3],
    /// Its place among the block's threads.
    pub rank: usize,
    pub(super) memory: Rc<RefCell<SharedMemory>>,
    /// Its local memory.
    pub(super) stack: Range<usize>,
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
    static ALONE: Thread = Thread {
        geometry: Geometry::ONE_THREAD,
        block: [0; 3],
        index: [0; 3],
        rank: 0,
        memory: Rc::new(RefCell::new(SharedMemory::new(0))),
        stack: 0..0,
    };
}

impl Thread {
    pub(super) fn run(self, yielder: &Yielder<Reply, (Request, Site)>, kernel: &dyn Fn()) {
        struct Leave<'a>(&'a Thread);
        impl Drop for Leave<'_> {
            fn drop(&mut self) {
                // A thread that is unwound for another's panic isn't running.
                if RUNNING.take().is_some() && std::thread::panicking() {
                    eprintln!("note: the kernel panicked in {}", self.0);
                }
            }
        }
        let _leave = Leave(&self);
        RUNNING.set(Some(Running { thread: NonNull::from(&self), yielder: yielder.into() }));
        kernel();
    }

    pub fn lane(&self) -> u32 {
        self.rank as u32 % 32
    }

    pub fn shared(&self) -> Ref<'_, SharedMemory> {
        self.memory.borrow()
    }

    /// The state space that a generic address lies in.
    pub fn space_of(&self, address: usize) -> Space {
        if self.shared().locate(address).is_some() {
            Space::Shared
        } else if self.stack.contains(&address) {
            Space::Local
        } else {
            Space::Global
        }
    }
}

impl fmt::Display for Thread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "thread {:?} of block {:?}", <(_, _, _)>::from(self.index), <(_, _, _)>::from(self.block))
    }
}

pub(super) fn is_launched() -> bool {
    RUNNING.get().is_some()
}

pub(crate) fn with_thread<T>(function: impl FnOnce(&Thread) -> T) -> T {
    match RUNNING.get() {
        // SAFETY: `Thread::run` is further up this stack.
        Some(running) => function(unsafe { running.thread.as_ref() }),
        None => ALONE.with(function),
    }
}

/// Lets other threads run until the request is met.
pub(crate) fn request(request: Request, site: Site) -> Reply {
    match RUNNING.take() {
        Some(running) => {
            // SAFETY: `Thread::run` is further up this stack.
            let reply = unsafe { running.yielder.as_ref() }.suspend((request, site));
            RUNNING.set(Some(running));
            reply
        }
        None => {
            let mut rendezvous = Rendezvous::new(Geometry::ONE_THREAD.block);
            rendezvous.next();
            rendezvous.submit(0, request, site);
            rendezvous.next().ok_or("there is no launch for the thread to leave")?.1
        }
    }
}

/// Lets other threads run, since this one may be waiting for what it `saw` at `address` to change.
pub(crate) fn poll(address: usize, saw: i128, site: Site) -> Result<(), Fault> {
    if is_launched() { request(Request::Poll { address, saw }, site).map(drop) } else { Ok(()) }
}

/// Lets other threads run, since this one may be waiting for something that the model doesn't see.
pub(crate) fn pause(site: Site) -> Result<(), Fault> {
    poll(0, 0, site)
}

/// The shared address of the buffer that a call site of `shared!` has in the current block.
pub fn shared(site: u64, size: usize, align: usize) -> u32 {
    with_thread(|thread| thread.memory.borrow_mut().buffer(Some(site), size, align))
}

/// The shared address of the current block's dynamic shared memory.
pub fn dynamic_shared() -> u32 {
    with_thread(|thread| thread.memory.borrow_mut().buffer(None, 0, 1))
}
