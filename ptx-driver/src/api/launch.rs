//! Launches.

use std::ptr;

use ptx_sim::{Device, FaultKind, Geometry, Kernel, Launch, LaunchError, Refusal};

use super::config::{Config, Request, volume};
use crate::out::array;
use crate::state::function::{FUNCTIONS, Function};
use crate::state::handle::Handle;
use crate::state::stream;
use crate::status::{Error, Status, require};
use crate::{report, settings};

// The keys of a launch's `extra`.
const END: usize = 0;
const BUFFER: usize = 1;
const BUFFER_SIZE: usize = 2;

/// The two ways to give a kernel its arguments, of which a launch takes one.
#[derive(Clone, Copy)]
struct Arguments {
    /// A pointer to each.
    each: *const *const u8,
    /// Keys and values that name one buffer with them all.
    extra: *const usize,
}

impl Arguments {
    /// # Safety
    ///
    /// Each pointer must be null, or lead to what `cuLaunchKernel` asks for.
    unsafe fn bytes(self, kernel: &Kernel) -> Status<Vec<u8>> {
        let mut bytes = vec![0; kernel.parameter_bytes()];
        if self.extra.is_null() {
            for (parameter, &value) in
                kernel.parameters().iter().zip(unsafe { array(self.each, kernel.parameters().len()) }?)
            {
                bytes[parameter.offset..][..parameter.size].copy_from_slice(unsafe { array(value, parameter.size) }?);
            }
            return Ok(bytes);
        }
        let (mut pair, mut buffer, mut size) = (self.extra, ptr::null(), 0);
        while unsafe { *pair } != END {
            match unsafe { pair.cast::<[usize; 2]>().read() } {
                [BUFFER, address] => buffer = ptr::with_exposed_provenance(address),
                [BUFFER_SIZE, address] => {
                    size = unsafe { array::<usize>(ptr::with_exposed_provenance(address), 1) }?[0]
                }
                _ => return Err(Error::INVALID_VALUE),
            }
            pair = pair.wrapping_add(2);
        }
        require(self.each.is_null() && size >= bytes.len())?;
        if size > bytes.len() {
            return Err(Error::LAUNCH_OUT_OF_RESOURCES);
        }
        Ok(unsafe { array(buffer, bytes.len()) }?.to_vec())
    }
}

/// Checks what depends on the function's attributes. The simulator checks the rest.
fn check(function: &Function, geometry: &Geometry, is_cooperative: bool) -> Result<(), (Error, String)> {
    let (shared, most_shared) = (geometry.dynamic_shared, function.options().most_dynamic_shared);
    let (cluster, most_blocks) = (geometry.cluster_size(), function.most_cluster_blocks());
    let resident = Device::MULTIPROCESSORS * function.resident_blocks(volume(geometry.block), shared);
    Err(if shared > most_shared {
        let reason = format!(
            "{shared} bytes of dynamic shared memory are more than its {most_shared}; \
             raise CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES"
        );
        (Error::INVALID_VALUE, reason)
    } else if volume(cluster) > most_blocks as usize {
        (Error::INVALID_CLUSTER_SIZE, format!("a cluster of {cluster:?} has more than {most_blocks} blocks"))
    } else if let Some(required) = function.required_cluster().filter(|&required| required != cluster) {
        (Error::INVALID_CLUSTER_SIZE, format!("the cluster is {cluster:?}, but it requires {required:?}"))
    } else if is_cooperative && resident > 0 && volume(geometry.grid) > resident {
        (Error::COOPERATIVE_LAUNCH_TOO_LARGE, format!("at most {resident} of its blocks can run at once"))
    } else {
        return Ok(());
    })
}

/// # Safety
///
/// As for [`Arguments::bytes`].
unsafe fn launch(function: Handle, request: Request, arguments: Arguments) -> Status {
    let context = stream::context(request.stream)?;
    let (owner, function) = FUNCTIONS.entry(function)?;
    let name = function.kernel.name();
    let refuse = |(error, reason)| report::refusal(error, format_args!("`{name}` can't be launched: {reason}"));
    if owner != context.handle {
        return Err(refuse((Error::INVALID_HANDLE, "it belongs to another context".into())));
    }
    let geometry = Geometry { cluster: request.geometry.cluster.or(function.required_cluster()), ..request.geometry };
    check(&function, &geometry, request.is_cooperative).map_err(refuse)?;
    let parameters = unsafe { arguments.bytes(&function.kernel) }.map_err(|error| {
        refuse((error, "its arguments are missing, have the wrong size, or are given twice".into()))
    })?;
    let launch = Launch {
        checks: settings::checks(),
        seed: settings::seed(),
        print: &report::print,
        ..Launch::new(geometry, &parameters)
    };
    context.in_turn(|| match function.kernel.launch(&launch) {
        Ok(()) => Ok(()),
        Err(LaunchError::Refused(refusal, reason)) => Err(refuse((code_of_refusal(refusal), reason))),
        Err(LaunchError::Fault(fault)) => {
            report::fault(name, &fault);
            context.spoil(code_of_fault(fault.kind));
            Ok(())
        }
    })
}

fn code_of_refusal(refusal: Refusal) -> Error {
    match refusal {
        Refusal::Size | Refusal::Parameters => Error::INVALID_VALUE,
        Refusal::Cluster => Error::INVALID_CLUSTER_SIZE,
        Refusal::Unmodelled => Error::NOT_SUPPORTED,
    }
}

fn code_of_fault(kind: FaultKind) -> Error {
    match kind {
        FaultKind::Address | FaultKind::StackOverflow => Error::ILLEGAL_ADDRESS,
        FaultKind::Misaligned => Error::MISALIGNED_ADDRESS,
        FaultKind::Assertion => Error::ASSERT,
        FaultKind::Operands => Error::ILLEGAL_INSTRUCTION,
        FaultKind::Deadlock => Error::LAUNCH_TIMEOUT,
        // A trap, and whatever a GPU would not have noticed.
        _ => Error::LAUNCH_FAILED,
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuLaunchKernel(
    function: Handle,
    grid_x: u32,
    grid_y: u32,
    grid_z: u32,
    block_x: u32,
    block_y: u32,
    block_z: u32,
    shared: u32,
    stream: Handle,
    each: *const *const u8,
    extra: *const usize,
) -> Status {
    let request = Request::new([grid_x, grid_y, grid_z], [block_x, block_y, block_z], shared, stream);
    unsafe { launch(function, request, Arguments { each, extra }) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuLaunchCooperativeKernel(
    function: Handle,
    grid_x: u32,
    grid_y: u32,
    grid_z: u32,
    block_x: u32,
    block_y: u32,
    block_z: u32,
    shared: u32,
    stream: Handle,
    each: *const *const u8,
) -> Status {
    let request = Request::new([grid_x, grid_y, grid_z], [block_x, block_y, block_z], shared, stream);
    unsafe { launch(function, Request { is_cooperative: true, ..request }, Arguments { each, extra: ptr::null() }) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuLaunchKernelEx(
    config: Option<&Config>,
    function: Handle,
    each: *const *const u8,
    extra: *const usize,
) -> Status {
    unsafe { launch(function, config.ok_or(Error::INVALID_VALUE)?.request()?, Arguments { each, extra }) }
}
