//! Instructions that need more of the driver than a plain launch. cust predates these calls, so they are declared here.

use std::ffi::c_void;
use std::ptr::null_mut;

use cust::prelude::*;
use cust::sys::{self, CUfunction, CUresult, CUstream};

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/cases.ptx"));

#[repr(C)]
struct LaunchConfig {
    grid: [u32; 3],
    block: [u32; 3],
    shared: u32,
    stream: CUstream,
    attributes: *const LaunchAttribute,
    attribute_count: u32,
}

#[repr(C)]
struct LaunchAttribute {
    id: u32,
    value: [u64; 8],
}

const PROGRAMMATIC_STREAM_SERIALIZATION: u32 = 6;

#[repr(C)]
struct MulticastProperties {
    devices: u32,
    size: usize,
    handle_types: u64,
    flags: u64,
}

// They return a plain number, since cust's `CUresult` lacks the newer errors.
unsafe extern "C" {
    fn cuLaunchKernelEx(
        config: &LaunchConfig,
        kernel: CUfunction,
        args: *const *const c_void,
        extra: *mut c_void,
    ) -> u32;
    fn cuMulticastGetGranularity(granularity: &mut usize, properties: &MulticastProperties, option: u32) -> u32;
    fn cuMulticastCreate(object: &mut u64, properties: &MulticastProperties) -> u32;
    fn cuMulticastAddDevice(object: u64, device: i32) -> u32;
    fn cuMulticastBindMem(object: u64, at: usize, memory: u64, offset: usize, size: usize, flags: u64) -> u32;
}

macro_rules! succeeds {
    ($call:expr) => {
        assert_eq!(unsafe { $call } as u32, CUresult::CUDA_SUCCESS as u32, "{}", stringify!($call))
    };
}

/// The context comes last, so that it is dropped last.
fn start() -> (Module, Stream, Context) {
    let context = cust::quick_init().expect("there is a GPU");
    (Module::from_ptx(PTX, &[]).unwrap(), Stream::new(StreamFlags::DEFAULT, None).unwrap(), context)
}

#[test]
#[ignore = "needs a GPU, since the simulator's grids never overlap; `make gpu-test` runs it"]
fn a_dependent_grid_starts_early_and_waits() {
    let (module, stream, _context) = &start();
    let [writer, reader] = ["write_late", "read_around_wait"].map(|name| module.get_function(name).unwrap());
    let early = LaunchAttribute { id: PROGRAMMATIC_STREAM_SERIALIZATION, value: [1, 0, 0, 0, 0, 0, 0, 0] };
    let config = LaunchConfig {
        grid: [1; 3],
        block: [1; 3],
        shared: 0,
        stream: stream.as_inner(),
        attributes: &early,
        attribute_count: 1,
    };
    let attempt = |_| {
        let [value, seen] = [&[0_u32][..], &[9; 2]].map(|words| DeviceBuffer::from_slice(words).unwrap());
        let pointers = [value.as_device_ptr(), seen.as_device_ptr()];
        let arguments = pointers.each_ref().map(|pointer| std::ptr::from_ref(pointer).cast());
        unsafe { launch!(writer<<<1, 1, 0, stream>>>(pointers[0])) }.unwrap();
        succeeds!(cuLaunchKernelEx(&config, reader.to_raw(), arguments.as_ptr(), null_mut()));
        stream.synchronize().unwrap();
        seen.as_host_vec().unwrap()
    };
    let seen: Vec<Vec<u32>> = (0..10).map(attempt).collect();
    assert!(seen.iter().all(|seen| seen[1] == 42), "the wait ends after the first grid: {seen:?}");
    // The driver needn't overlap the grids every time.
    assert!(seen.iter().any(|seen| seen[0] == 0), "the second grid starts before the first ends: {seen:?}");
}

#[test]
#[ignore = "needs GPUs that support multicast objects, on an NVSwitch; it has never run to its end"]
fn multimem_reaches_every_gpu() {
    let (module, stream, _context) = &start();
    let devices = Device::num_devices().unwrap();
    let mut properties = MulticastProperties { devices, size: 1 << 21, handle_types: 0, flags: 0 };
    let (mut size, mut object, mut address) = (0, 0, 0);
    succeeds!(cuMulticastGetGranularity(&mut size, &properties, 0));
    properties.size = size;
    succeeds!(cuMulticastCreate(&mut object, &properties));
    let on = |id| sys::CUmemLocation { type_: sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE, id };
    for device in 0..devices as i32 {
        succeeds!(cuMulticastAddDevice(object, device));
    }
    for device in 0..devices as i32 {
        let (mut memory, mut pinned) = (0, unsafe { std::mem::zeroed::<sys::CUmemAllocationProp>() });
        (pinned.type_, pinned.location) = (sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED, on(device));
        succeeds!(sys::cuMemCreate(&mut memory, size, &pinned, 0));
        succeeds!(cuMulticastBindMem(object, 0, memory, 0, size, 0));
    }
    let access =
        sys::CUmemAccessDesc { location: on(0), flags: sys::CUmemAccess_flags::CU_MEM_ACCESS_FLAGS_PROT_READWRITE };
    succeeds!(sys::cuMemAddressReserve(&mut address, size, size, 0, 0));
    succeeds!(sys::cuMemMap(address, size, 0, object, 0));
    succeeds!(sys::cuMemSetAccess(address, size, &access, 1));

    let sum = DeviceBuffer::from_slice(&[0_u32]).unwrap();
    unsafe { launch!(module.use_multimem<<<1, 1, 0, stream>>>(address, sum.as_device_ptr())) }.unwrap();
    stream.synchronize().unwrap();
    assert_eq!(sum.as_host_vec().unwrap(), [7 * devices]);
}
