//! Handles. Each is a number that is never used again, so a stale one is an error and not a crash.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use crate::status::{Error, Status};

/// What C takes for a pointer to a context, a module, a function, a stream or an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Handle(pub usize);

impl Handle {
    pub const NULL: Self = Self(0);
    /// The primary context keeps its handle through every reset.
    pub const PRIMARY: Self = Self(0x1000);

    pub fn unique() -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(0x2000);
        Self(NEXT.fetch_add(16, Ordering::Relaxed))
    }
}

/// The objects of one kind, each with the context that owns it.
pub struct Table<T>(Mutex<BTreeMap<Handle, (Handle, Arc<T>)>>);

impl<T> Table<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    pub fn add(&self, owner: Handle, object: T) -> Handle {
        self.add_as(Handle::unique(), owner, object)
    }

    pub fn add_as(&self, handle: Handle, owner: Handle, object: T) -> Handle {
        self.0.lock().unwrap().insert(handle, (owner, Arc::new(object)));
        handle
    }

    /// The object's owner, and the object.
    pub fn entry(&self, handle: Handle) -> Status<(Handle, Arc<T>)> {
        self.0.lock().unwrap().get(&handle).cloned().ok_or(Error::INVALID_HANDLE)
    }

    pub fn get(&self, handle: Handle) -> Status<Arc<T>> {
        Ok(self.entry(handle)?.1)
    }

    pub fn remove(&self, handle: Handle) -> Status<Arc<T>> {
        Ok(self.0.lock().unwrap().remove(&handle).ok_or(Error::INVALID_HANDLE)?.1)
    }

    pub fn remove_all_of(&self, context: Handle) {
        self.0.lock().unwrap().retain(|_, (owner, _)| *owner != context);
    }
}
