//! The text of one `print!`, which is gathered so that one call of the driver prints it all.

#![allow(missing_docs, reason = "only the macro uses this")]

use core::ffi::c_void;
use core::fmt;
use core::mem::MaybeUninit;

unsafe extern "C" {
    fn malloc(size: usize) -> *mut c_void;
    fn free(pointer: *mut c_void);
}

/// Most lines fit in this many bytes, and need no heap.
const ON_STACK: usize = 240;

/// If the heap runs out, the text is cut short.
pub struct Text {
    on_stack: [MaybeUninit<u8>; ON_STACK],
    /// Null until the text outgrows the stack.
    on_heap: *mut u8,
    capacity: usize,
    length: usize,
}

impl Text {
    #[inline(always)]
    #[allow(clippy::new_without_default, reason = "only the macro makes one")]
    pub fn new() -> Self {
        Self {
            on_stack: [MaybeUninit::uninit(); ON_STACK],
            on_heap: core::ptr::null_mut(),
            capacity: ON_STACK,
            length: 0,
        }
    }

    fn start(&mut self) -> *mut u8 {
        if self.on_heap.is_null() { self.on_stack.as_mut_ptr().cast() } else { self.on_heap }
    }

    pub(super) fn len(&self) -> usize {
        self.length
    }

    /// The bytes from `start` on.
    pub(super) fn since(&mut self, start: usize) -> &mut [u8] {
        // SAFETY: `push` has written this many bytes.
        let all = unsafe { core::slice::from_raw_parts_mut(self.start(), self.length) };
        all.get_mut(start..).unwrap_or_default()
    }

    #[inline(never)]
    pub(super) fn push(&mut self, byte: u8) {
        // A byte is always spare, for the zero at the end.
        if self.length + 1 == self.capacity {
            // SAFETY: the new block is larger than the old, which is freed only if it is from `malloc`.
            unsafe {
                let larger = malloc(self.capacity * 4).cast::<u8>();
                if larger.is_null() {
                    return;
                }
                larger.copy_from_nonoverlapping(self.start(), self.length);
                free(self.on_heap.cast());
                (self.on_heap, self.capacity) = (larger, self.capacity * 4);
            }
        }
        // SAFETY: the length is below the capacity. A zero would end the driver's string.
        unsafe { self.start().add(self.length).write(if byte == 0 { b'?' } else { byte }) };
        self.length += 1;
    }

    #[inline(never)]
    pub fn push_str(&mut self, text: &str) {
        text.bytes().for_each(|byte| self.push(byte));
    }

    /// Puts `count` copies of `text` before the byte at `place`.
    #[inline(never)]
    pub(super) fn insert(&mut self, place: usize, text: &str, count: usize) {
        let end = self.length;
        (0..count).for_each(|_| self.push_str(text));
        for start in [end, place] {
            self.reverse_since(start);
        }
        // What was pushed is now first and the right way round, and the rest is backwards.
        self.reverse_since(place + self.length - end);
    }

    #[inline(never)]
    pub(super) fn reverse_since(&mut self, start: usize) {
        self.since(start).reverse();
    }

    pub fn push_formatted(&mut self, arguments: fmt::Arguments<'_>) {
        fmt::write(self, arguments).ok();
    }

    #[cfg(target_arch = "nvptx64")]
    #[inline(never)]
    pub fn print(&mut self) {
        unsafe extern "C" {
            fn vprintf(format: *const u8, arguments: *const *mut u8) -> i32;
        }
        let start = self.start();
        // SAFETY: the spare byte ends the one string that the format takes.
        unsafe {
            start.add(self.length).write(0);
            vprintf(c"%s".as_ptr().cast(), &start);
        }
    }
}

impl Drop for Text {
    #[inline(always)]
    fn drop(&mut self) {
        if !self.on_heap.is_null() {
            // SAFETY: it is from `malloc`.
            unsafe { free(self.on_heap.cast()) };
        }
    }
}

impl fmt::Write for Text {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push_str(text);
        Ok(())
    }
}
