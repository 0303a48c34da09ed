//! The process's one device.

use std::sync::OnceLock;

use ptx_sim::Device;

use crate::status::{Error, Status};

/// The version of CUDA whose interface this is.
pub const VERSION: i32 = 13_000;

static DEVICE: OnceLock<Device> = OnceLock::new();

pub fn initialise() {
    DEVICE.get_or_init(Device::new);
}

pub fn get() -> Status<&'static Device> {
    DEVICE.get().ok_or(Error::NOT_INITIALIZED)
}

/// Checks a `CUdevice`.
pub fn check(ordinal: i32) -> Status {
    get()?;
    if ordinal == 0 { Ok(()) } else { Err(Error::INVALID_DEVICE) }
}
