//! The panic handler of crates that bring none. Only a debug build ever calls it.

use core::arch::asm;
use core::fmt::{self, Write};
use core::panic::PanicInfo;
use core::sync::atomic::{AtomicU64, Ordering};

unsafe extern "C" {
    fn vprintf(format: *const u8, arguments: *const *const u8) -> i32;
}

const CAPACITY: usize = 4096;

/// The message, with a zero after it. It is a static since a thread's stack is only 1 KiB by default.
static mut TEXT: [u8; CAPACITY + 1] = [0; CAPACITY + 1];

/// The thread that reports, or 0. A trap ends the context, so this is never reset.
static REPORTER: AtomicU64 = AtomicU64::new(0);

/// Appends to [`TEXT`], and holds its length.
struct Report(usize);

impl Write for Report {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.bytes() {
            if self.0 == CAPACITY {
                return Err(fmt::Error);
            }
            // SAFETY: only the reporter gets here.
            unsafe { TEXT[self.0] = if byte == 0 { b'?' } else { byte } };
            self.0 += 1;
        }
        Ok(())
    }
}

macro_rules! register {
    ($name:literal: $($axis:literal)*) => {
        [$({
            let value: u32;
            // SAFETY: this only reads a special register.
            unsafe { asm!(concat!("mov.u32 {}, %", $name, $axis, ";"), out(reg32) value, options(pure, nomem, nostack)) };
            value
        }),*]
    };
}

#[cfg(panic_handler)]
#[panic_handler]
fn panic(info: &PanicInfo) -> ! {
    __ptx_report_panic(info)
}

/// It has a name, so that the stage can put it in the place of a handler that only traps.
#[cfg_attr(panic = "abort", unsafe(no_mangle), linkage = "weak")]
fn __ptx_report_panic(info: &PanicInfo) -> ! {
    let ([x, y, z], [block_x, block_y, block_z]) = (register!("tid": ".x" ".y" ".z"), register!("ctaid": ".x" ".y" ".z"));
    // Two threads of one number would both trap, which at worst loses the message.
    let number = [x, y, z, block_x, block_y, block_z].iter().fold(0, |all: u64, &part| all.rotate_left(11) ^ u64::from(part));
    let number = number << 1 | 1;
    match REPORTER.compare_exchange(0, number, Ordering::Relaxed, Ordering::Relaxed) {
        Ok(_) => {
            let mut report = Report(0);
            write!(report, "thread ({x}, {y}, {z}) of block ({block_x}, {block_y}, {block_z}) {info}").ok();
            // SAFETY: the format takes one string, and `TEXT` ends in a zero.
            unsafe { vprintf(c"%s\n".as_ptr().cast(), &(&raw const TEXT).cast()) };
        }
        // Formatting the message has panicked in its turn.
        Err(reporter) if reporter == number => {}
        // A trap here would cut the report short. The reporter's own trap ends this thread.
        Err(_) => while REPORTER.load(Ordering::Relaxed) != 0 {},
    }
    // SAFETY: a trap ends the launch.
    unsafe { asm!("trap;", options(noreturn, nostack)) }
}
