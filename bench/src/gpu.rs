//! Loading and timing kernels.

use std::fs;
use std::process::Command;

use anyhow::{Context as _, Result, ensure};
use cust::device::DeviceAttribute;
use cust::prelude::*;
use ptx_build::internal::{CudaTool, assemble};

use crate::timing::medians;

/// The PTX of `bench/kernels`, with that of the examples.
pub const KERNELS: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));

/// The name of the GPU that the benchmarks run on.
pub fn card() -> Result<String> {
    cust::init(CudaFlags::empty())?;
    Ok(Device::get_device(0)?.name()?)
}

/// The first GPU, with a stream to launch on.
pub struct Gpu {
    /// Where all timed work goes.
    pub stream: Stream,
    /// How many it has.
    pub multiprocessors: u32,
    _context: Context,
}

impl Gpu {
    /// Makes the GPU current on this thread.
    pub fn new() -> Result<Self> {
        let context = cust::quick_init().context("there is no usable GPU")?;
        let multiprocessors = Device::get_device(0)?.get_attribute(DeviceAttribute::MultiprocessorCount)? as u32;
        // A blocking stream, which is ordered after the copies that fill its buffers.
        Ok(Self { stream: Stream::new(StreamFlags::DEFAULT, None)?, multiprocessors, _context: context })
    }

    /// Loads our PTX. It goes through the toolkit's ptxas, as nvcc's does, and not through the driver's.
    pub fn load(&self, ptx: &str) -> Result<Module> {
        Ok(Module::from_cubin(assemble(ptx)?.cubin, &[])?)
    }

    /// Compiles CUDA C++ with the nvcc that is beside ptxas, and loads it.
    pub fn load_cuda(&self, source: &str) -> Result<Module> {
        let nvcc = CudaTool::Ptxas.find()?.with_file_name("nvcc");
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join("baseline.cu"), source)?;
        let mut command = Command::new(&nvcc);
        command.current_dir(&folder).args(["--cubin", "-O3", "-gencode=arch=compute_90a,code=sm_90a", "baseline.cu"]);
        let status = command.status().with_context(|| format!("can't run {}", nvcc.display()))?;
        ensure!(status.success(), "nvcc failed; the baselines need a whole CUDA toolkit, which CUDA_PATH can name");
        Ok(Module::from_file(folder.path().join("baseline.cubin"))?)
    }

    /// The median seconds on the GPU for each of `N` contenders, where `launch(i)` puts contender `i` on the stream.
    pub fn time<const N: usize>(&self, rounds: usize, mut launch: impl FnMut(usize) -> Result<()>) -> Result<[f64; N]> {
        medians(rounds, |contender| self.seconds(1, || launch(contender)))
    }

    /// The seconds on the GPU for one `launch`, out of so many in a row.
    pub fn seconds(&self, launches: usize, mut launch: impl FnMut() -> Result<()>) -> Result<f64> {
        let (start, stop) = (Event::new(EventFlags::DEFAULT)?, Event::new(EventFlags::DEFAULT)?);
        // As many untimed launches warm up, and keep the GPU busy while the host submits the timed ones.
        for event in [&start, &stop] {
            (0..launches).try_for_each(|_| launch())?;
            event.record(&self.stream)?;
        }
        stop.synchronize()?;
        Ok(f64::from(stop.elapsed_time_f32(&start)?) / 1e3 / launches as f64)
    }
}
