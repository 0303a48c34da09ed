//! Launching with cust.

use anyhow::{Result, bail};
use cust::prelude::*;

/// What `build.rs` made of the kernel crate.
const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));

/// A GPU with the kernels loaded. The context is last, so that it is dropped last.
pub struct Gpu {
    pub(super) name: String,
    module: Module,
    stream: Stream,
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

    /// Copies the inputs to the GPU, runs `kernel(inputs…, output, n)`, and copies the output back.
    ///
    /// # Safety
    ///
    /// The arguments must be what the kernel asks for.
    pub(crate) unsafe fn launch(
        &self,
        kernel: &str,
        blocks: u32,
        threads: u32,
        inputs: &[&[u8]],
        output: &mut [u8],
        n: u32,
    ) -> Result<()> {
        let (kernel, stream) = (self.module.get_function(kernel)?, &self.stream);
        let inputs = inputs.iter().map(|input| DeviceBuffer::from_slice(input)).collect::<Result<Vec<_>, _>>()?;
        let results = DeviceBuffer::from_slice(output)?;
        let out = results.as_device_ptr();
        unsafe {
            match inputs.iter().map(|input| input.as_device_ptr()).collect::<Vec<_>>()[..] {
                [a] => launch!(kernel<<<blocks, threads, 0, stream>>>(a, out, n))?,
                [a, b] => launch!(kernel<<<blocks, threads, 0, stream>>>(a, b, out, n))?,
                [a, b, c] => launch!(kernel<<<blocks, threads, 0, stream>>>(a, b, c, out, n))?,
                _ => bail!("a kernel takes one to three inputs"),
            }
        }
        stream.synchronize()?;
        Ok(results.copy_to(output)?)
    }
}
