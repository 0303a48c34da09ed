//! The driver's functions. They are looked up here, since cust predates some, and so one launch serves both libraries.

#![allow(non_snake_case, clippy::too_many_arguments)]

use std::ffi::{CStr, c_char, c_void};
use std::ptr;
use std::sync::LazyLock;

use libloading::Library;

use crate::error::{Error, Result};

/// A `CUfunction` or a `CUstream`.
pub type Handle = *mut c_void;

pub const INVALID_VALUE: u32 = 1;
pub const NOT_FOUND: u32 = 500;

// SAFETY: the host library has loaded it already.
static DRIVER: LazyLock<Option<Library>> =
    LazyLock::new(|| unsafe { Library::new(if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" }) }.ok());

/// Each gives the driver's code, or an error if the driver lacks the function.
macro_rules! functions {
    ($(fn $name:ident($($parameter:ident: $type:ty),*);)*) => {$(
        pub unsafe fn $name($($parameter: $type),*) -> Result<u32> {
            static FUNCTION: LazyLock<Option<unsafe extern "system" fn($($type),*) -> u32>> =
                LazyLock::new(|| Some(*unsafe { DRIVER.as_ref()?.get(stringify!($name)) }.ok()?));
            let missing = || Error(concat!("the driver lacks ", stringify!($name), "; it must be for CUDA 12.4 or later").into());
            Ok(unsafe { FUNCTION.ok_or_else(missing)?($($parameter),*) })
        }
    )*};
}

functions! {
    fn cuGetErrorName(code: u32, name: &mut *const c_char);
    fn cuFuncGetAttribute(value: &mut u32, attribute: u32, function: Handle);
    fn cuFuncSetAttribute(function: Handle, attribute: u32, value: u32);
    fn cuFuncGetParamInfo(function: Handle, index: usize, offset: &mut usize, size: &mut usize);
    fn cuLaunchKernel(
        function: Handle, grid_x: u32, grid_y: u32, grid_z: u32, block_x: u32, block_y: u32, block_z: u32, shared: u32,
        stream: Handle, arguments: *const *const c_void, extra: *const c_void
    );
    fn cuMemAlloc_v2(address: &mut u64, bytes: usize);
    fn cuMemFree_v2(address: u64);
    fn cuMemcpyHtoDAsync_v2(to: u64, from: *const u8, bytes: usize, stream: Handle);
    fn cuStreamSynchronize(stream: Handle);
    fn cuTensorMapEncodeTiled(
        map: *mut u8, element: u32, rank: u32, address: u64, sizes: *const u64, strides: *const u64, tile: *const u32,
        steps: *const u32, interleave: u32, swizzle: u32, promotion: u32, fill: u32
    );
}

/// Turns a code other than success into an error.
pub fn check(code: u32) -> Result {
    if code == 0 { Ok(()) } else { Err(error(code)) }
}

pub fn error(code: u32) -> Error {
    let mut name = ptr::null();
    // SAFETY: the driver gives a static C string, or null.
    let name = unsafe { (cuGetErrorName(code, &mut name) == Ok(0) && !name.is_null()).then(|| CStr::from_ptr(name)) };
    Error(format!("the driver returns {} ({code})", name.unwrap_or(c"an unknown error").to_string_lossy()))
}
