//! A kernel's attributes.

use std::sync::Arc;

use crate::image::ARCHITECTURE;
use crate::out::Out;
use crate::report;
use crate::state::function::{FUNCTIONS, Function, MODULES};
use crate::state::handle::Handle;
use crate::state::stream::with_context;
use crate::status::{Error, Status, require};

// The values of `CUfunction_attribute`.
const MOST_THREADS: u32 = 0;
const STATIC_SHARED: u32 = 1;
const CONSTANT_BYTES: u32 = 2;
const LOCAL_BYTES: u32 = 3;
const REGISTERS: u32 = 4;
const PTX_TARGET: u32 = 5;
const BINARY_TARGET: u32 = 6;
const CACHES_IN_L1: u32 = 7;
const MOST_DYNAMIC_SHARED: u32 = 8;
const CARVEOUT: u32 = 9;
const NEEDS_CLUSTER_SIZE: u32 = 10;
const CLUSTER_X: u32 = 11;
const CLUSTER_Z: u32 = 13;
const LARGE_CLUSTERS: u32 = 14;
const CLUSTER_POLICY: u32 = 15;

/// The most registers that don't limit occupancy.
const NOMINAL_REGISTERS: i32 = 32;

pub(super) fn find(function: Handle) -> Status<Arc<Function>> {
    Ok(with_context(&FUNCTIONS, function)?.1)
}

#[unsafe(no_mangle)]
extern "C" fn cuFuncGetAttribute(value: Out<i32>, attribute: u32, function: Handle) -> Status {
    let function = find(function)?;
    let options = function.options();
    value.set(match attribute {
        MOST_THREADS => function.most_threads() as i32,
        STATIC_SHARED => function.kernel.static_shared() as i32,
        CONSTANT_BYTES | LOCAL_BYTES | REGISTERS => {
            report::once(format!(
                "there is no machine code to measure, so every kernel is said to take {NOMINAL_REGISTERS} registers, \
                 and no local or constant memory"
            ));
            if attribute == REGISTERS { NOMINAL_REGISTERS } else { 0 }
        }
        PTX_TARGET => MODULES.get(function.module)?.architecture as i32,
        BINARY_TARGET => ARCHITECTURE as i32,
        CACHES_IN_L1 => 0,
        MOST_DYNAMIC_SHARED => options.most_dynamic_shared as i32,
        CARVEOUT => options.carveout,
        NEEDS_CLUSTER_SIZE => function.kernel.directives().explicit_cluster.into(),
        CLUSTER_X..=CLUSTER_Z => options.cluster[(attribute - CLUSTER_X) as usize] as i32,
        LARGE_CLUSTERS => options.allows_large_clusters.into(),
        CLUSTER_POLICY => options.cluster_policy,
        _ => return Err(Error::INVALID_VALUE),
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuFuncSetAttribute(function: Handle, attribute: u32, value: i32) -> Status {
    let function = find(function)?;
    let mut options = function.options.lock().unwrap();
    match (attribute, value) {
        (MOST_DYNAMIC_SHARED, 0..) if value as usize <= function.shared_left() => {
            options.most_dynamic_shared = value as _
        }
        (CARVEOUT, -1..=100) => options.carveout = value,
        (CLUSTER_X..=CLUSTER_Z, 0..) if function.kernel.directives().cluster.is_none() => {
            options.cluster[(attribute - CLUSTER_X) as usize] = value as u32
        }
        (LARGE_CLUSTERS, _) => options.allows_large_clusters = value != 0,
        (CLUSTER_POLICY, 0..=2) => options.cluster_policy = value,
        _ => return Err(Error::INVALID_VALUE),
    }
    Ok(())
}

/// It is a preference, which a driver is free to pass over.
#[unsafe(no_mangle)]
extern "C" fn cuFuncSetCacheConfig(function: Handle, preference: u32) -> Status {
    find(function).and(require(preference <= 3))
}

#[unsafe(no_mangle)]
extern "C" fn cuFuncSetSharedMemConfig(function: Handle, banks: u32) -> Status {
    find(function).and(require(banks <= 2))
}

#[unsafe(no_mangle)]
extern "C" fn cuFuncGetModule(module: Out<Handle>, function: Handle) -> Status {
    module.set(find(function)?.module)
}

#[unsafe(no_mangle)]
extern "C" fn cuFuncGetParamInfo(function: Handle, index: usize, offset: Out<usize>, size: Out<usize>) -> Status {
    let function = find(function)?;
    let parameter = function.kernel.parameters().get(index).ok_or(Error::INVALID_VALUE)?;
    size.offer(parameter.size);
    offset.set(parameter.offset)
}
