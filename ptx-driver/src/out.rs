//! Pointers that come from C.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;
use std::slice;

use crate::status::{Error, Status, require};

/// A pointer through which a function gives a result. It may be null.
#[repr(transparent)]
pub struct Out<'a, T>(Option<&'a mut MaybeUninit<T>>);

impl<T> Out<'_, T> {
    /// Gives a result that the caller has to take.
    pub fn set(self, value: T) -> Status {
        self.set_with(|| Ok(value))
    }

    /// Makes the result only if there is somewhere to put it.
    pub fn set_with(self, make: impl FnOnce() -> Status<T>) -> Status {
        self.0.ok_or(Error::INVALID_VALUE)?.write(make()?);
        Ok(())
    }

    /// Gives a result that the caller may decline.
    pub fn offer(self, value: T) {
        self.set(value).ok();
    }
}

/// # Safety
///
/// `start` must be null, or point to `count` values that last for `'a`.
pub unsafe fn array<'a, T>(start: *const T, count: usize) -> Status<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    require(!start.is_null())?;
    Ok(unsafe { slice::from_raw_parts(start, count) })
}

/// # Safety
///
/// `start` must be null, or point to a C string that lasts for `'a`.
pub unsafe fn text<'a>(start: *const c_char) -> Status<&'a str> {
    require(!start.is_null())?;
    unsafe { CStr::from_ptr(start) }.to_str().map_err(|_| Error::INVALID_VALUE)
}

/// Writes as much of `text` as fits, as a C string, and returns its length.
///
/// # Safety
///
/// `buffer` must be null, or have room for `capacity` bytes.
pub unsafe fn write_text(buffer: *mut u8, capacity: usize, text: &str) -> Status<usize> {
    require(!buffer.is_null() && capacity > 0)?;
    let length = text.len().min(capacity - 1);
    unsafe {
        buffer.copy_from(text.as_ptr(), length);
        buffer.add(length).write(0);
    }
    Ok(length)
}
