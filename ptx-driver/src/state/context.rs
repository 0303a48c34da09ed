//! Contexts.

use std::sync::{Arc, Mutex, OnceLock};

use super::device;
use super::handle::{Handle, Table};
use crate::status::{Error, Status};

pub static CONTEXTS: Table<Context> = Table::new();

pub struct Context {
    pub handle: Handle,
    pub settings: Mutex<Settings>,
    fault: OnceLock<Error>,
    turn: Mutex<()>,
}

/// What a program can set and read back. None of it changes how a kernel runs here.
pub struct Settings {
    pub flags: u32,
    pub cache: u32,
    /// By their `CUlimit`. The size of the heap is the device's.
    pub limits: [usize; 7],
}

impl Context {
    pub fn create(handle: Handle, flags: u32) -> Handle {
        let settings = Mutex::new(Settings { flags, cache: 0, limits: [1024, 8_650_752, 0, 0, 2048, 64, 0] });
        CONTEXTS.add_as(handle, handle, Self { handle, settings, fault: OnceLock::new(), turn: Mutex::new(()) })
    }

    /// The context of a handle, even if a kernel has faulted in it.
    pub fn of(handle: Handle) -> Status<Arc<Self>> {
        device::get()?;
        let missing = if handle == Handle::NULL { Error::INVALID_CONTEXT } else { Error::CONTEXT_IS_DESTROYED };
        CONTEXTS.get(handle).map_err(|_| missing)
    }

    /// Fails if a kernel has faulted.
    pub fn check(&self) -> Status {
        self.fault.get().map_or(Ok(()), |&fault| Err(fault))
    }

    pub fn spoil(&self, fault: Error) {
        self.fault.get_or_init(|| fault);
    }

    /// Does a launch, a copy or a fill. They take turns, since several of the host's threads may share a stream.
    pub fn in_turn(&self, work: impl FnOnce() -> Status) -> Status {
        let _turn = self.turn.lock().unwrap();
        self.check()?;
        work()
    }
}
