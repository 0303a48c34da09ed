//! Making contexts, choosing the current one, and its settings.

use std::ffi::c_void;

use super::primary::check_flags;
use super::stream::PRIORITIES;
use crate::out::Out;
use crate::report;
use crate::state::context::Context;
use crate::state::handle::Handle;
use crate::state::{self, current, device};
use crate::status::{Error, Status, require};

const HEAP_LIMIT: usize = 2;
/// The depth to which kernels can wait for their children, which Hopper has dropped.
const DEPTH_LIMIT: usize = 3;

/// `CUctxCreateParams`.
#[repr(C)]
struct Parameters {
    affinities: *const c_void,
    affinity_count: i32,
    graphics: *const c_void,
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxCreate_v2(context: Out<Handle>, flags: u32, device: i32) -> Status {
    device::check(device).and(check_flags(flags))?;
    context.set_with(|| {
        current::push(Context::create(Handle::unique(), flags));
        Ok(current::handle())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxCreate_v3(
    context: Out<Handle>,
    _: *const c_void,
    affinities: i32,
    flags: u32,
    device: i32,
) -> Status {
    if affinities != 0 {
        return Err(report::unsupported("a context with an execution affinity"));
    }
    cuCtxCreate_v2(context, flags, device)
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxCreate_v4(context: Out<Handle>, parameters: Option<&Parameters>, flags: u32, device: i32) -> Status {
    match parameters {
        Some(given) if !given.graphics.is_null() => Err(report::unsupported("a context that is shared with graphics")),
        Some(given) => cuCtxCreate_v3(context, given.affinities, given.affinity_count, flags, device),
        None => cuCtxCreate_v2(context, flags, device),
    }
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxDestroy_v2(context: Handle) -> Status {
    device::get()?;
    require(context != Handle::NULL)?;
    if context == Handle::PRIMARY || state::destroy(context).is_err() {
        return Err(Error::INVALID_CONTEXT);
    }
    if current::handle() == context {
        current::pop();
    }
    Ok(())
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxDestroy(context: Handle) -> Status {
    cuCtxDestroy_v2(context)
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxPushCurrent_v2(context: Handle) -> Status {
    device::get()?;
    require(context != Handle::NULL)?;
    if context != Handle::PRIMARY {
        Context::of(context)?;
    }
    current::push(context);
    Ok(())
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxPopCurrent_v2(context: Out<Handle>) -> Status {
    device::get()?;
    context.offer(current::pop().ok_or(Error::INVALID_CONTEXT)?);
    Ok(())
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxSetCurrent(context: Handle) -> Status {
    device::get()?;
    if ![Handle::NULL, Handle::PRIMARY].contains(&context) {
        Context::of(context)?;
    }
    current::pop();
    if context != Handle::NULL {
        current::push(context);
    }
    Ok(())
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxGetCurrent(context: Out<Handle>) -> Status {
    device::get()?;
    context.set(current::handle())
}

/// Null stands for the current context.
fn given_or_current(context: Handle) -> Status<std::sync::Arc<Context>> {
    Context::of(if context == Handle::NULL { current::handle() } else { context })
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxGetDevice_v2(device: Out<i32>, context: Handle) -> Status {
    given_or_current(context)?;
    device.set(0)
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxGetDevice(device: Out<i32>) -> Status {
    cuCtxGetDevice_v2(device, Handle::NULL)
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxSynchronize_v2(context: Handle) -> Status {
    given_or_current(context)?.in_turn(|| Ok(()))
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxSynchronize() -> Status {
    cuCtxSynchronize_v2(Handle::NULL)
}

/// The version in which contexts last changed.
#[unsafe(no_mangle)]
extern "C" fn cuCtxGetApiVersion(context: Handle, version: Out<u32>) -> Status {
    given_or_current(context)?;
    version.set(3020)
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxGetFlags(flags: Out<u32>) -> Status {
    flags.set(current::context()?.settings.lock().unwrap().flags)
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxSetFlags(flags: u32) -> Status {
    let context = current::context()?;
    check_flags(flags).map(|()| context.settings.lock().unwrap().flags = flags)
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxGetLimit(value: Out<usize>, limit: u32) -> Status {
    let limits = current::context()?.settings.lock().unwrap().limits;
    value.set(match limit as usize {
        DEPTH_LIMIT => return Err(Error::UNSUPPORTED_LIMIT),
        HEAP_LIMIT => device::get()?.heap_size(),
        other => *limits.get(other).ok_or(Error::INVALID_VALUE)?,
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxSetLimit(limit: u32, value: usize) -> Status {
    let context = current::context()?;
    match limit as usize {
        DEPTH_LIMIT => return Err(Error::UNSUPPORTED_LIMIT),
        HEAP_LIMIT => device::get()?.set_heap_size(value).map_err(|_| Error::INVALID_VALUE)?,
        other => *context.settings.lock().unwrap().limits.get_mut(other).ok_or(Error::INVALID_VALUE)? = value,
    }
    Ok(())
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxGetCacheConfig(preference: Out<u32>) -> Status {
    preference.set(current::context()?.settings.lock().unwrap().cache)
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxSetCacheConfig(preference: u32) -> Status {
    let context = current::context()?;
    require(preference <= 3).map(|()| context.settings.lock().unwrap().cache = preference)
}

/// Banks are four bytes wide on every GPU since Maxwell, whatever is asked for.
#[unsafe(no_mangle)]
extern "C" fn cuCtxGetSharedMemConfig(banks: Out<u32>) -> Status {
    current::context()?;
    banks.set(1)
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxSetSharedMemConfig(banks: u32) -> Status {
    current::context().and(require(banks <= 2))
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxGetStreamPriorityRange(least: Out<i32>, greatest: Out<i32>) -> Status {
    current::context()?;
    least.offer(*PRIORITIES.end());
    greatest.offer(*PRIORITIES.start());
    Ok(())
}
