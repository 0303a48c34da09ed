//! One way to launch a kernel, on the CPU model or on a GPU.

mod gpu;

/// Where kernels run.
pub enum Machine {
    /// The CPU model, where a kernel is an ordinary function.
    Cpu,
    /// A GPU, with the kernels' PTX loaded.
    Gpu(gpu::Gpu),
}

impl Machine {
    /// The first GPU. Under `cargo ptx sim`, that is the simulator.
    pub fn gpu() -> anyhow::Result<Self> {
        Ok(Self::Gpu(gpu::Gpu::new()?))
    }

    /// Whether it is real hardware, which takes many more inputs in the same time than the model or the simulator.
    pub fn is_hardware(&self) -> bool {
        !matches!(self, Self::Cpu) && !self.name().contains("simulated")
    }

    /// What to call it.
    pub fn name(&self) -> &str {
        match self {
            Self::Cpu => "CPU model",
            Self::Gpu(gpu) => &gpu.name,
        }
    }
}

/// `launch!(machine, kernel<<<blocks, threads>>>([input, …], output, n))` runs a kernel, and waits for it.
///
/// Every example's kernel takes pointers to its inputs, a pointer to its output, and a count.
macro_rules! launch {
    ($machine:expr, $kernel:ident<<<$blocks:expr, $threads:tt>>>([$($input:ident),*], $output:ident, $n:ident)) => {
        match $machine {
            Machine::Cpu => {
                let output = $output.as_mut_ptr();
                ptx_runtime::cpu::launch($blocks, $threads, || $kernel($($input.as_ptr(),)* output, $n));
                anyhow::Ok(())
            }
            Machine::Gpu(gpu) => {
                use cust::memory::{CopyDestination, DeviceBuffer};
                $(let $input = DeviceBuffer::from_slice(&$input)?;)*
                let mut results = DeviceBuffer::from_slice(&$output)?;
                ptx_launch::launch!(&gpu.module, &gpu.stream, $kernel[$blocks, $threads]($(&$input,)* &mut results, $n))?;
                gpu.stream.synchronize()?;
                anyhow::Ok(results.copy_to(&mut $output)?)
            }
        }
    };
}
pub(crate) use launch;
