//! What kind each allocation is. To the simulator they are all the same.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;

use super::device;
use super::handle::Handle;
use crate::status::{Error, Status, require};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Device,
    Managed,
    Pinned,
    Registered,
}

#[derive(Clone, Copy)]
pub struct Allocation {
    pub kind: Kind,
    pub owner: Handle,
    /// Those that it was made with.
    pub flags: u32,
}

/// By their first address.
static ALLOCATIONS: Mutex<BTreeMap<u64, Allocation>> = Mutex::new(BTreeMap::new());

pub fn allocate(bytes: usize, allocation: Allocation) -> Status<u64> {
    let address = device::get()?.allocate(bytes).map_err(|_| Error::OUT_OF_MEMORY)?;
    ALLOCATIONS.lock().unwrap().insert(address, allocation);
    Ok(address)
}

/// # Safety
///
/// The bytes must be valid until they are freed.
pub unsafe fn register(start: *mut u8, bytes: usize, allocation: Allocation) -> Status {
    unsafe { device::get()?.register(start, bytes) }.map_err(|_| Error::HOST_MEMORY_ALREADY_REGISTERED)?;
    ALLOCATIONS.lock().unwrap().insert(start as u64, allocation);
    Ok(())
}

/// Frees the allocation that starts at `address`, if it is of one of these kinds.
pub fn free(address: u64, kinds: &[Kind]) -> Status {
    let mut allocations = ALLOCATIONS.lock().unwrap();
    require(allocations.get(&address).is_some_and(|allocation| kinds.contains(&allocation.kind)))?;
    allocations.remove(&address);
    device::get()?.free(address).map_err(|_| Error::INVALID_VALUE)
}

pub fn free_all_of(context: Handle) {
    let is_freed = |address| device::get().is_ok_and(|device| device.free(address).is_ok());
    ALLOCATIONS.lock().unwrap().retain(|&address, allocation| allocation.owner != context || !is_freed(address));
}

/// What holds `address`. A module's variable is device memory with no owner.
pub fn find(address: u64) -> Status<(Range<u64>, Allocation)> {
    let range = device::get()?.allocation(address).ok_or(Error::INVALID_VALUE)?;
    let variable = Allocation { kind: Kind::Device, owner: Handle::NULL, flags: 0 };
    let allocation = ALLOCATIONS.lock().unwrap().get(&range.start).copied().unwrap_or(variable);
    Ok((range, allocation))
}

/// The kind of the one allocation that holds all these bytes.
pub fn holding(address: u64, bytes: usize) -> Status<Kind> {
    let (range, allocation) = find(address)?;
    require(bytes as u64 <= range.end - address).map(|()| allocation.kind)
}
