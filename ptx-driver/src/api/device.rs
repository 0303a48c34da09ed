//! Starting the driver, and what its one device is.

use ptx_sim::{Device, Geometry};

use crate::image::ARCHITECTURE;
use crate::out::{Out, write_text};
use crate::state::device;
use crate::state::function::DEFAULT_SHARED;
use crate::status::{Error, Status, require};

#[unsafe(no_mangle)]
extern "C" fn cuInit(flags: u32) -> Status {
    require(flags == 0).map(|()| device::initialise())
}

#[unsafe(no_mangle)]
extern "C" fn cuDriverGetVersion(version: Out<i32>) -> Status {
    version.set(device::VERSION)
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetCount(count: Out<i32>) -> Status {
    device::get()?;
    count.set(1)
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGet(device: Out<i32>, ordinal: i32) -> Status {
    device::check(ordinal)?;
    device.set(ordinal)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuDeviceGetName(name: *mut u8, capacity: i32, device: i32) -> Status {
    device::check(device)?;
    unsafe { write_text(name, capacity.try_into().unwrap_or(0), "ptx-sim (simulated H100)") }.map(drop)
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetUuid_v2(uuid: Out<[u8; 16]>, device: i32) -> Status {
    device::check(device)?;
    uuid.set(*b"ptx-sim device 0")
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetUuid(uuid: Out<[u8; 16]>, device: i32) -> Status {
    cuDeviceGetUuid_v2(uuid, device)
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceTotalMem_v2(bytes: Out<usize>, device: i32) -> Status {
    device::check(device)?;
    bytes.set(Device::MEMORY)
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceComputeCapability(major: Out<u32>, minor: Out<u32>, device: i32) -> Status {
    device::check(device)?;
    major.set(ARCHITECTURE / 10)?;
    minor.set(ARCHITECTURE % 10)
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceCanAccessPeer(can: Out<i32>, device: i32, peer: i32) -> Status {
    device::check(device).and(device::check(peer))?;
    can.set(0)
}

/// An H100's figures. A feature that the library lacks, such as textures or memory pools, has zero.
#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetAttribute(value: Out<u32>, attribute: u32, device: i32) -> Status {
    device::check(device)?;
    value.set(match attribute {
        1..=3 => 1024,                        // threads in a block, and along x and y
        4 => 64,                              // threads along z
        5 | 11 => i32::MAX as u32,            // blocks along x; pitch
        6 | 7 => 65_535,                      // blocks along y and z
        8 => DEFAULT_SHARED as u32,           // shared memory of a block
        9 => 64 << 10,                        // constant memory
        10 => 32,                             // threads in a warp
        12 | 82 => 64 << 10,                  // registers of a block, and of a multiprocessor
        13 => 1_980_000,                      // clock, in kHz
        14 | 30 => 512,                       // alignment of textures and surfaces
        16 => Device::MULTIPROCESSORS as u32, // multiprocessors
        36 => 2_619_000,                      // memory clock, in kHz
        37 => 5120,                           // bits of the memory bus
        38 => 50 << 20,                       // L2 cache
        39 => 2048,                           // threads on a multiprocessor
        51 => 32,                             // alignment of a texture's pitch
        75 => ARCHITECTURE / 10,              // compute capability
        76 => ARCHITECTURE % 10,              // its minor number
        81 => 228 << 10,                      // shared memory of a multiprocessor
        87 => 2,                              // speed of f32 over that of f64
        97 => Geometry::MOST_SHARED as u32,   // shared memory of a block that asks for it
        106 => 32,                            // blocks on a multiprocessor
        111 => 1024,                          // shared memory that each block loses
        19 | 41 | 91 | 99 => 1,               // mapped, unified and registered memory
        78..=80 => 1,                         // priorities of streams; L1 caches
        83 | 89 => 1,                         // managed memory, also while kernels run
        95 | 120 | 127 => 1,                  // cooperative launches, clusters, tensor maps
        0 | 148.. => return Err(Error::INVALID_VALUE),
        _ => 0,
    })
}
