//! A GPU, through cust.

use anyhow::Result;
use cust::prelude::*;

/// What `build.rs` made of the kernel crate.
const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));

/// A GPU with the kernels loaded. The context is last, so that it is dropped last.
pub struct Gpu {
    pub(super) name: String,
    pub(crate) module: Module,
    pub(crate) stream: Stream,
    _context: Context,
}

impl Gpu {
    pub(super) fn new() -> Result<Self> {
        let context = cust::quick_init()?;
        Ok(Self {
            name: Device::get_device(0)?.name()?,
            module: Module::from_ptx(PTX, &[])?,
            stream: Stream::new(StreamFlags::DEFAULT, None)?,
            _context: context,
        })
    }
}
