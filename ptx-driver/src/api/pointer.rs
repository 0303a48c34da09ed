//! Questions about an address.

use std::ffi::c_void;

use crate::out::Out;
use crate::report;
use crate::state::current;
use crate::state::memory::{self, Allocation, Kind};
use crate::status::{Error, Status, require};

const MAPPED_TO_DEVICE: u32 = 2;

fn page_locked(address: u64) -> Status<Allocation> {
    current::context()?;
    let (_, allocation) = memory::find(address)?;
    require(matches!(allocation.kind, Kind::Pinned | Kind::Registered)).map(|()| allocation)
}

#[unsafe(no_mangle)]
extern "C" fn cuMemHostGetDevicePointer_v2(on_device: Out<u64>, address: u64, flags: u32) -> Status {
    page_locked(address).and(require(flags == 0))?;
    on_device.set(address)
}

#[unsafe(no_mangle)]
extern "C" fn cuMemHostGetFlags(flags: Out<u32>, address: u64) -> Status {
    flags.set(page_locked(address)?.flags | MAPPED_TO_DEVICE)
}

#[unsafe(no_mangle)]
extern "C" fn cuMemGetAddressRange_v2(start: Out<u64>, bytes: Out<u64>, address: u64) -> Status {
    current::context()?;
    let (range, _) = memory::find(address).map_err(|_| Error::NOT_FOUND)?;
    start.offer(range.start);
    bytes.offer(range.end - range.start);
    Ok(())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuPointerGetAttribute(value: *mut c_void, attribute: u32, address: u64) -> Status {
    let (range, Allocation { kind, owner, .. }) = memory::find(address)?;
    require(!value.is_null())?;
    let (word, double_word) = (size_of::<u32>(), size_of::<u64>());
    let (answer, bytes) = match attribute {
        1 => (owner.0 as u64, double_word),
        // The type of memory: the host's, or the device's.
        2 => (if matches!(kind, Kind::Pinned | Kind::Registered) { 1 } else { 2 }, word),
        // The address for the device, and that for the host.
        3 => (address, double_word),
        4 => require(kind != Kind::Device).map(|()| (address, double_word))?,
        8 => ((kind == Kind::Managed).into(), word),
        // The device's ordinal.
        9 => (0, word),
        11 => (range.start, double_word),
        12 => (range.end - range.start, double_word),
        0 | 22.. => return Err(Error::INVALID_VALUE),
        _ => return Err(report::unsupported(format_args!("attribute {attribute} of cuPointerGetAttribute"))),
    };
    unsafe { value.cast::<u8>().copy_from(answer.to_le_bytes().as_ptr(), bytes) };
    Ok(())
}
