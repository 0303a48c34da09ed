//! Stopping and pausing a thread.

use core::hint::unreachable_unchecked;

use crate::ptx;

/// Aborts the kernel, and reports an error to the host: `trap`. On a CPU it panics.
///
/// ```should_panic
/// ptx_runtime::control::trap();
/// ```
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub fn trap() -> ! {
    ptx! { trap; }
    // SAFETY: no thread goes on after `trap`.
    unsafe { unreachable_unchecked() }
}

/// Ends this thread, and leaves the others running: `exit`.
///
/// ```
/// # use ptx_runtime::{control, cpu, thread};
/// cpu::launch(1, 64, || {
///     if thread::index() >= 10 {
///         unsafe { control::exit() }
///     }
///     assert!(thread::index() < 10);
/// });
/// ```
///
/// # Safety
///
/// The thread's stack goes away, and on a GPU no destructor runs. Nothing may rely on one, as pinned values do.
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn exit() -> ! {
    unsafe {
        ptx! { exit; }
        unreachable_unchecked()
    }
}

/// Stops in the debugger: `brkpt`. Without one, the launch fails.
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub fn breakpoint() {
    ptx! { brkpt; }
}

/// Sleeps for up to twice `nanos` nanoseconds, and at most a millisecond: `nanosleep`.
///
/// ```
/// ptx_runtime::control::nanosleep(100);
/// ```
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub fn nanosleep(nanos: u32) {
    ptx! { nanosleep.u32 nanos; }
}
