//! Says so when a thread overflows its stack. Rust's own handler knows only the stacks of the host's threads.

use std::ffi::{c_int, c_void};
use std::io::Write;
use std::sync::OnceLock;

use super::thread::{is_launched, with_thread};

const SIGNALS: [c_int; 2] = [libc::SIGSEGV, libc::SIGBUS];

/// What handled each signal before.
static PREVIOUS: OnceLock<[libc::sigaction; 2]> = OnceLock::new();

pub(super) fn install_handler() {
    // SAFETY: all zeros are a valid `sigaction`, and `handle` has the signature that `SA_SIGINFO` asks for.
    PREVIOUS.get_or_init(|| unsafe {
        SIGNALS.map(|signal| {
            let [mut ours, mut previous]: [libc::sigaction; 2] = std::mem::zeroed();
            ours.sa_sigaction = handle as *const () as usize;
            ours.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
            libc::sigaction(signal, &ours, &mut previous);
            previous
        })
    });
}

unsafe extern "C" fn handle(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    // SAFETY: the system passes a valid `siginfo_t`.
    let address = unsafe { (*info).si_addr() }.addr();
    // The only part of a stack that faults is its guard.
    if is_launched()
        && let Some(id) = with_thread(|thread| thread.stack.contains(&address).then_some(thread.id))
    {
        let mut message = std::io::Cursor::new([0; 200]);
        _ = writeln!(message, "error: {id} has overflowed its stack, which has 1 MiB in `cpu::launch`");
        // SAFETY: that many bytes have been written to the buffer.
        unsafe { libc::write(libc::STDERR_FILENO, message.get_ref().as_ptr().cast(), message.position() as usize) };
        std::process::abort();
    }
    // The instruction runs again, and the previous handler then gets its fault.
    if let Some(previous) = PREVIOUS.get() {
        // SAFETY: the system gave us that action for this signal.
        unsafe { libc::sigaction(signal, &previous[usize::from(signal == SIGNALS[1])], std::ptr::null_mut()) };
    }
}
