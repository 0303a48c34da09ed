//! Allocating and freeing memory of each kind.

use ptx_sim::Device;

use crate::out::Out;
use crate::state::handle::Handle;
use crate::state::memory::{self, Allocation, Kind};
use crate::state::{current, device, stream};
use crate::status::{Error, Status, require};

const PITCH_ALIGNMENT: usize = 512;

fn allocate(address: Out<u64>, bytes: usize, kind: Kind, flags: u32) -> Status {
    let owner = current::context()?.handle;
    address.set_with(|| match (bytes, kind) {
        (0, Kind::Device | Kind::Managed) => Err(Error::INVALID_VALUE),
        (0, _) => Ok(0),
        _ => memory::allocate(bytes, Allocation { kind, owner, flags }),
    })
}

fn free(address: u64, kinds: &[Kind]) -> Status {
    current::context()?.in_turn(|| if address == 0 { Ok(()) } else { memory::free(address, kinds) })
}

#[unsafe(no_mangle)]
extern "C" fn cuMemGetInfo_v2(free: Out<usize>, total: Out<usize>) -> Status {
    current::context()?;
    free.offer(Device::MEMORY.saturating_sub(device::get()?.allocated()));
    total.offer(Device::MEMORY);
    Ok(())
}

#[unsafe(no_mangle)]
extern "C" fn cuMemAlloc_v2(address: Out<u64>, bytes: usize) -> Status {
    allocate(address, bytes, Kind::Device, 0)
}

#[unsafe(no_mangle)]
extern "C" fn cuMemAllocPitch_v2(
    address: Out<u64>,
    pitch: Out<usize>,
    width: usize,
    height: usize,
    element: u32,
) -> Status {
    current::context().and(require([4, 8, 16].contains(&element)))?;
    let row = width.checked_next_multiple_of(PITCH_ALIGNMENT).ok_or(Error::OUT_OF_MEMORY)?;
    pitch.set(row)?;
    cuMemAlloc_v2(address, row.saturating_mul(height))
}

#[unsafe(no_mangle)]
extern "C" fn cuMemFree_v2(address: u64) -> Status {
    free(address, &[Kind::Device, Kind::Managed])
}

#[unsafe(no_mangle)]
extern "C" fn cuMemAllocAsync(address: Out<u64>, bytes: usize, stream: Handle) -> Status {
    let allocation = Allocation { kind: Kind::Device, owner: stream::context(stream)?.handle, flags: 0 };
    address.set_with(|| if bytes == 0 { Ok(0) } else { memory::allocate(bytes, allocation) })
}

#[unsafe(no_mangle)]
extern "C" fn cuMemFreeAsync(address: u64, stream: Handle) -> Status {
    stream::context(stream)?.in_turn(|| if address == 0 { Ok(()) } else { memory::free(address, &[Kind::Device]) })
}

#[unsafe(no_mangle)]
extern "C" fn cuMemHostAlloc(address: Out<u64>, bytes: usize, flags: u32) -> Status {
    require(flags < 8).and_then(|()| allocate(address, bytes, Kind::Pinned, flags))
}

#[unsafe(no_mangle)]
extern "C" fn cuMemAllocHost_v2(address: Out<u64>, bytes: usize) -> Status {
    cuMemHostAlloc(address, bytes, 0)
}

#[unsafe(no_mangle)]
extern "C" fn cuMemFreeHost(address: u64) -> Status {
    free(address, &[Kind::Pinned])
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuMemHostRegister_v2(start: *mut u8, bytes: usize, flags: u32) -> Status {
    let owner = current::context()?.handle;
    require(!start.is_null() && bytes > 0 && flags < 16 && (start as usize).checked_add(bytes).is_some())?;
    unsafe { memory::register(start, bytes, Allocation { kind: Kind::Registered, owner, flags }) }
}

#[unsafe(no_mangle)]
extern "C" fn cuMemHostUnregister(address: u64) -> Status {
    current::context()?.in_turn(|| {
        require(address != 0)?;
        memory::find(address).map_err(|_| Error::HOST_MEMORY_NOT_REGISTERED)?;
        memory::free(address, &[Kind::Registered])
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuMemAllocManaged(address: Out<u64>, bytes: usize, flags: u32) -> Status {
    require(matches!(flags, 1 | 2)).and_then(|()| allocate(address, bytes, Kind::Managed, flags))
}

/// Checks a hint about where managed memory should be. There is only one place for it, so there is nothing to do.
fn hint(address: u64, bytes: usize, stream: Handle) -> Status {
    stream::context(stream)?;
    require(bytes > 0 && memory::holding(address, bytes)? == Kind::Managed)
}

/// A `CUmemLocation`.
#[repr(C)]
struct Location {
    kind: u32,
    id: i32,
}

impl Location {
    const DEVICE: u32 = 1;
    const HOST: u32 = 2;

    fn of(device: i32) -> Self {
        Self { kind: if device == -1 { Self::HOST } else { Self::DEVICE }, id: device }
    }

    fn check(&self) -> Status {
        if self.kind == Self::DEVICE { device::check(self.id) } else { require((Self::HOST..=4).contains(&self.kind)) }
    }
}

#[unsafe(no_mangle)]
extern "C" fn cuMemPrefetchAsync_v2(address: u64, bytes: usize, to: Location, flags: u32, stream: Handle) -> Status {
    hint(address, bytes, stream).and(require(flags == 0)).and(to.check())
}

#[unsafe(no_mangle)]
extern "C" fn cuMemPrefetchAsync(address: u64, bytes: usize, device: i32, stream: Handle) -> Status {
    cuMemPrefetchAsync_v2(address, bytes, Location::of(device), 0, stream)
}

#[unsafe(no_mangle)]
extern "C" fn cuMemAdvise_v2(address: u64, bytes: usize, advice: u32, location: Location) -> Status {
    hint(address, bytes, Handle::NULL)?;
    match advice {
        // These name no place: reading mostly, its opposite, and having no preferred location.
        1 | 2 | 4 => Ok(()),
        3 | 5 | 6 => location.check(),
        _ => Err(Error::INVALID_VALUE),
    }
}

#[unsafe(no_mangle)]
extern "C" fn cuMemAdvise(address: u64, bytes: usize, advice: u32, device: i32) -> Status {
    cuMemAdvise_v2(address, bytes, advice, Location::of(device))
}

/// No bytes stand for the whole allocation.
#[unsafe(no_mangle)]
extern "C" fn cuStreamAttachMemAsync(stream: Handle, address: u64, bytes: usize, flags: u32) -> Status {
    hint(address, bytes.max(1), stream).and(require(matches!(flags, 1 | 2 | 4)))
}
