//! Streams.

use std::ffi::c_void;
use std::ops::RangeInclusive;

use crate::out::Out;
use crate::state::handle::Handle;
use crate::state::stream::{self, EVENTS, STREAMS, Stream};
use crate::state::{current, device};
use crate::status::{Error, Status, require};

/// From the most urgent to the least.
pub(super) const PRIORITIES: RangeInclusive<i32> = -5..=0;

#[unsafe(no_mangle)]
extern "C" fn cuStreamCreateWithPriority(stream: Out<Handle>, flags: u32, priority: i32) -> Status {
    let context = current::context()?;
    require(flags <= 1)?;
    let priority = priority.clamp(*PRIORITIES.start(), *PRIORITIES.end());
    stream.set_with(|| Ok(STREAMS.add(context.handle, Stream { flags, priority })))
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamCreate(stream: Out<Handle>, flags: u32) -> Status {
    cuStreamCreateWithPriority(stream, flags, 0)
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamDestroy_v2(stream: Handle) -> Status {
    stream::context(stream)?;
    STREAMS.remove(stream).map(drop)
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamDestroy(stream: Handle) -> Status {
    cuStreamDestroy_v2(stream)
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamGetFlags(stream: Handle, flags: Out<u32>) -> Status {
    flags.set(stream::get(stream)?.flags)
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamGetPriority(stream: Handle, priority: Out<i32>) -> Status {
    priority.set(stream::get(stream)?.priority)
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamGetCtx(stream: Handle, context: Out<Handle>) -> Status {
    context.set(stream::context(stream)?.handle)
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamQuery(stream: Handle) -> Status {
    stream::context(stream).map(drop)
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamSynchronize(stream: Handle) -> Status {
    stream::context(stream)?.in_turn(|| Ok(()))
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamWaitEvent(stream: Handle, event: Handle, flags: u32) -> Status {
    stream::context(stream)?;
    EVENTS.get(event).and(require(flags <= 1))
}

/// No capture can begin.
#[unsafe(no_mangle)]
extern "C" fn cuStreamIsCapturing(stream: Handle, status: Out<u32>) -> Status {
    stream::context(stream)?;
    status.set(0)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuLaunchHostFunc(
    stream: Handle,
    function: Option<unsafe extern "C" fn(*mut c_void)>,
    data: *mut c_void,
) -> Status {
    stream::context(stream)?;
    unsafe { function.ok_or(Error::INVALID_VALUE)?(data) };
    Ok(())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuStreamAddCallback(
    stream: Handle,
    function: Option<unsafe extern "C" fn(Handle, Status, *mut c_void)>,
    data: *mut c_void,
    flags: u32,
) -> Status {
    device::get().and(require(flags == 0))?;
    stream::context(stream)?;
    unsafe { function.ok_or(Error::INVALID_VALUE)?(stream, Ok(()), data) };
    Ok(())
}
