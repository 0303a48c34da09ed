//! Events. Their times are those of the host's clock, so they tell how long the simulator took.

use std::sync::Mutex;
use std::time::Instant;

use crate::out::Out;
use crate::state::current;
use crate::state::handle::Handle;
use crate::state::stream::{self, EVENTS, Event, with_context};
use crate::status::{Error, Status, require};

const DISABLE_TIMING: u32 = 2;
const INTERPROCESS: u32 = 4;

#[unsafe(no_mangle)]
extern "C" fn cuEventCreate(event: Out<Handle>, flags: u32) -> Status {
    let (context, is_timed) = (current::context()?, flags & DISABLE_TIMING == 0);
    require(flags < 8 && !(is_timed && flags & INTERPROCESS != 0))?;
    event.set_with(|| Ok(EVENTS.add(context.handle, Event { is_timed, recorded: Mutex::new(None) })))
}

#[unsafe(no_mangle)]
extern "C" fn cuEventDestroy_v2(event: Handle) -> Status {
    with_context(&EVENTS, event)?;
    EVENTS.remove(event).map(drop)
}

#[unsafe(no_mangle)]
extern "C" fn cuEventDestroy(event: Handle) -> Status {
    cuEventDestroy_v2(event)
}

#[unsafe(no_mangle)]
extern "C" fn cuEventRecord(event: Handle, stream: Handle) -> Status {
    let (context, event) = with_context(&EVENTS, event)?;
    if stream::context(stream)?.handle != context.handle {
        return Err(Error::INVALID_HANDLE);
    }
    *event.recorded.lock().unwrap() = Some(Instant::now());
    Ok(())
}

#[unsafe(no_mangle)]
extern "C" fn cuEventRecordWithFlags(event: Handle, stream: Handle, flags: u32) -> Status {
    require(flags == 0).and_then(|()| cuEventRecord(event, stream))
}

#[unsafe(no_mangle)]
extern "C" fn cuEventQuery(event: Handle) -> Status {
    with_context(&EVENTS, event).map(drop)
}

#[unsafe(no_mangle)]
extern "C" fn cuEventSynchronize(event: Handle) -> Status {
    cuEventQuery(event)
}

#[unsafe(no_mangle)]
extern "C" fn cuEventElapsedTime_v2(milliseconds: Out<f32>, start: Handle, end: Handle) -> Status {
    let time = |event| {
        let event = with_context(&EVENTS, event)?.1;
        event.recorded.lock().unwrap().filter(|_| event.is_timed).ok_or(Error::INVALID_HANDLE)
    };
    let (start, end) = (time(start)?, time(end)?);
    // One of the two is zero.
    milliseconds.set(1000.0 * (end.duration_since(start).as_secs_f32() - start.duration_since(end).as_secs_f32()))
}

#[unsafe(no_mangle)]
extern "C" fn cuEventElapsedTime(milliseconds: Out<f32>, start: Handle, end: Handle) -> Status {
    cuEventElapsedTime_v2(milliseconds, start, end)
}
