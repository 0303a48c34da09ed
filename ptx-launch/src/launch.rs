//! The checks that only the loaded kernel can answer, and the launch.

use std::ptr;
use std::sync::{Mutex, PoisonError};

use ptx_model::geometry::{Geometry, volume};
use ptx_runtime::cpu::Dim;

use crate::argument::Arguments;
use crate::driver::{self, Handle, check};
use crate::error::{Error, Result, ensure};
use crate::stream::Stream;

// The values of `CUfunction_attribute`.
const MOST_THREADS: u32 = 0;
const MOST_DYNAMIC_SHARED: u32 = 8;
const CLUSTER: [u32; 3] = [11, 12, 13];
const LARGE_CLUSTERS: u32 = 14;

/// The blocks that a cluster can have on every GPU with clusters.
const PORTABLE_CLUSTER: u64 = 8;

/// A function's own name, whatever it is imported as.
pub fn name_of<F>(_: &F) -> &'static str {
    let path = std::any::type_name::<F>().split('<').next().unwrap_or_default();
    path.rsplit("::").next().unwrap_or(path).trim_start_matches("r#")
}

/// # Safety
///
/// As for [`launch!`](crate::launch!).
pub unsafe fn launch<S: Stream>(
    module: &S::Module,
    name: &str,
    grid: impl Into<Dim>,
    block: impl Into<Dim>,
    shared: usize,
    arguments: Arguments<'_, S>,
) -> Result {
    let (grid, block): ([u32; 3], [u32; 3]) = (grid.into().into(), block.into().into());
    let attempt = || {
        let stream = arguments.stream.enter()?;
        let kernel = Kernel(S::function(module, name).map_err(missing)?);
        kernel.check_parameters(&arguments.values.iter().map(|value| value.len()).collect::<Vec<_>>())?;
        kernel.prepare_sizes(grid, block)?;
        let shared = kernel.reserve_shared(shared)?;
        let values: Vec<_> = arguments.values.iter().map(|value| value.as_ptr().cast()).collect();
        let ([grid_x, grid_y, grid_z], [x, y, z], values) = (grid, block, values.as_ptr());
        check(unsafe {
            driver::cuLaunchKernel(kernel.0, grid_x, grid_y, grid_z, x, y, z, shared, stream, values, ptr::null())
        }?)
    };
    attempt().map_err(|error| error.during(format_args!("launch `{name}`")))
}

fn missing(code: u32) -> Error {
    if code != driver::NOT_FOUND {
        return driver::error(code);
    }
    Error("the module has no such kernel; build the PTX again, or name an instance with `as`".into())
}

/// A function of a module that is loaded. That is all that the driver's calls on it need.
struct Kernel(Handle);

impl Kernel {
    fn get(&self, attribute: u32) -> Result<u32> {
        let mut value = 0;
        check(unsafe { driver::cuFuncGetAttribute(&mut value, attribute, self.0) }?).map(|()| value)
    }

    fn check_parameters(&self, sizes: &[usize]) -> Result {
        let mut built = Vec::new();
        loop {
            let (mut offset, mut size) = (0, 0);
            match unsafe { driver::cuFuncGetParamInfo(self.0, built.len(), &mut offset, &mut size) }? {
                driver::INVALID_VALUE => break,
                code => check(code).map(|()| built.push(size))?,
            }
        }
        ensure!(
            built == sizes,
            "its parameters have {built:?} bytes in the module, but the arguments have {sizes:?}; build the PTX again"
        );
        Ok(())
    }

    fn prepare_sizes(&self, grid: [u32; 3], block: [u32; 3]) -> Result {
        Geometry::new(grid, block).check().map_err(Error)?;
        let (threads, most) = (volume(block), self.get(MOST_THREADS)?);
        ensure!(threads <= most.into(), "the block has {threads} threads, but the kernel takes at most {most}");
        let [x, y, z] = CLUSTER.map(|attribute| self.get(attribute).map(|size| size.max(1)));
        let cluster = [x?, y?, z?];
        ensure!(
            (0..3).all(|axis| grid[axis].is_multiple_of(cluster[axis])),
            "the grid, {grid:?}, is no multiple of the kernel's cluster, {cluster:?}"
        );
        if volume(cluster) > PORTABLE_CLUSTER {
            check(unsafe { driver::cuFuncSetAttribute(self.0, LARGE_CLUSTERS, 1) }?)?;
        }
        Ok(())
    }

    /// Raises the kernel's limit if need be.
    fn reserve_shared(&self, bytes: usize) -> Result<u32> {
        // Another thread must not lower what this one has raised.
        static RAISING: Mutex<()> = Mutex::new(());
        let _raising = RAISING.lock().unwrap_or_else(PoisonError::into_inner);
        let wanted = bytes.min(i32::MAX as usize) as u32;
        if wanted > self.get(MOST_DYNAMIC_SHARED)? {
            let code = unsafe { driver::cuFuncSetAttribute(self.0, MOST_DYNAMIC_SHARED, wanted) }?;
            ensure!(code != driver::INVALID_VALUE, "the GPU can't give it {bytes} bytes of dynamic shared memory");
            check(code)?;
        }
        Ok(wanted)
    }
}
