//! A thread's stack, on Linux. corosensei's own needs the libc crate, which would be a tenth of every user's build.

use std::alloc::{GlobalAlloc, Layout, System, handle_alloc_error};
use std::ffi::{c_int, c_void};
use std::io;
use std::ptr::NonNull;

use corosensei::stack::{Stack, StackPointer};

/// A whole number of pages, whatever their size.
const GUARD: usize = 64 << 10;
const LAYOUT: Layout = match Layout::from_size_align(GUARD + (1 << 20), GUARD) {
    Ok(layout) => layout,
    Err(_) => unreachable!(),
};

const NO_ACCESS: c_int = 0;
const READ_AND_WRITE: c_int = 3;

unsafe extern "C" {
    fn mprotect(start: *mut c_void, len: usize, access: c_int) -> c_int;
}

/// A mebibyte of stack, above a guard that turns an overflow into a fault.
pub(super) struct DefaultStack(NonNull<u8>);

impl DefaultStack {
    fn protect_guard(&mut self, access: c_int) -> io::Result<()> {
        // SAFETY: the guard's pages belong to this stack alone, and hold nothing.
        let status = unsafe { mprotect(self.0.as_ptr().cast(), GUARD, access) };
        if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
    }
}

impl Default for DefaultStack {
    fn default() -> Self {
        // SAFETY: the size is not zero.
        let start = NonNull::new(unsafe { System.alloc(LAYOUT) });
        let mut stack = Self(start.unwrap_or_else(|| handle_alloc_error(LAYOUT)));
        stack.protect_guard(NO_ACCESS).expect("failed to guard a thread's stack");
        stack
    }
}

impl Drop for DefaultStack {
    fn drop(&mut self) {
        // Memory that can't be written must not go back to the allocator.
        if self.protect_guard(READ_AND_WRITE).is_ok() {
            // SAFETY: `default` allocated it so.
            unsafe { System.dealloc(self.0.as_ptr(), LAYOUT) };
        }
    }
}

// SAFETY: the range is aligned, starts with a guard, and stays allocated for as long as the stack lives.
unsafe impl Stack for DefaultStack {
    fn base(&self) -> StackPointer {
        self.limit().saturating_add(LAYOUT.size())
    }

    fn limit(&self) -> StackPointer {
        StackPointer::new(self.0.as_ptr().expose_provenance()).expect("the pointer is not null")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What the kernel says of the mapping that holds `address`.
    fn access_at(address: usize) -> String {
        let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
        let holds = |line: &&str| {
            let (start, end) = line.split(' ').next().unwrap().split_once('-').unwrap();
            (usize::from_str_radix(start, 16).unwrap()..usize::from_str_radix(end, 16).unwrap()).contains(&address)
        };
        maps.lines().find(holds).map_or("unmapped".into(), |line| line.split(' ').nth(1).unwrap().into())
    }

    #[test]
    fn the_guard_lasts_as_long_as_the_stack() {
        // The allocator maps the first one apart, and may keep the later ones.
        for _ in 0..3 {
            let stack = DefaultStack::default();
            let (limit, base) = (stack.limit().get(), stack.base().get());
            assert_eq!([limit, limit + GUARD - 1].map(access_at), ["---p"; 2]);
            assert_eq!([limit + GUARD, base - 1].map(access_at), ["rw-p"; 2]);
            drop(stack);
            assert_ne!(access_at(limit), "---p");
        }
    }
}
