//! The device's primary context, which its users share.

use std::sync::Mutex;

use crate::out::Out;
use crate::state::context::Context;
use crate::state::handle::Handle;
use crate::state::{self, device};
use crate::status::{Error, Status, require};

struct Primary {
    users: usize,
    flags: u32,
}

/// The flag that the primary context always has.
const MAPS_HOST_MEMORY: u32 = 8;

static PRIMARY: Mutex<Primary> = Mutex::new(Primary { users: 0, flags: 0 });

/// Checks the flags of a context.
pub(super) fn check_flags(flags: u32) -> Status {
    require(flags <= 0xff && (flags & 7).count_ones() <= 1)
}

#[unsafe(no_mangle)]
extern "C" fn cuDevicePrimaryCtxRetain(context: Out<Handle>, device: i32) -> Status {
    device::check(device)?;
    context.set(Handle::PRIMARY)?;
    let mut primary = PRIMARY.lock().unwrap();
    if Context::of(Handle::PRIMARY).is_err() {
        Context::create(Handle::PRIMARY, primary.flags | MAPS_HOST_MEMORY);
    }
    primary.users += 1;
    Ok(())
}

#[unsafe(no_mangle)]
extern "C" fn cuDevicePrimaryCtxRelease_v2(device: i32) -> Status {
    device::check(device)?;
    let mut primary = PRIMARY.lock().unwrap();
    primary.users = primary.users.checked_sub(1).ok_or(Error::INVALID_CONTEXT)?;
    if primary.users == 0 {
        // A reset may have ended it already.
        state::destroy(Handle::PRIMARY).ok();
    }
    Ok(())
}

#[unsafe(no_mangle)]
extern "C" fn cuDevicePrimaryCtxReset_v2(device: i32) -> Status {
    device::check(device)?;
    let mut primary = PRIMARY.lock().unwrap();
    primary.flags = 0;
    state::destroy(Handle::PRIMARY).or(Ok(()))
}

#[unsafe(no_mangle)]
extern "C" fn cuDevicePrimaryCtxSetFlags_v2(device: i32, flags: u32) -> Status {
    device::check(device).and(check_flags(flags))?;
    PRIMARY.lock().unwrap().flags = flags;
    if let Ok(context) = Context::of(Handle::PRIMARY) {
        context.settings.lock().unwrap().flags = flags | MAPS_HOST_MEMORY;
    }
    Ok(())
}

#[unsafe(no_mangle)]
extern "C" fn cuDevicePrimaryCtxGetState(device: i32, flags: Out<u32>, is_active: Out<i32>) -> Status {
    device::check(device)?;
    flags.set(PRIMARY.lock().unwrap().flags)?;
    is_active.set(Context::of(Handle::PRIMARY).is_ok().into())
}

#[unsafe(no_mangle)]
extern "C" fn cuDevicePrimaryCtxRelease(device: i32) -> Status {
    cuDevicePrimaryCtxRelease_v2(device)
}

#[unsafe(no_mangle)]
extern "C" fn cuDevicePrimaryCtxReset(device: i32) -> Status {
    cuDevicePrimaryCtxReset_v2(device)
}
