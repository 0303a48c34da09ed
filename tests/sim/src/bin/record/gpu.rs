//! A GPU, through the few functions of the driver that a case needs.

use std::ffi::{CString, c_void};
use std::ptr::null_mut;

use anyhow::{Result, ensure};
use libloading::Library;
use ptx_sim::{ElementType, TensorMap, Traversal};
use ptx_sim_tests::{Case, Machine};

/// Calls a function of the driver, whose parameters must have the types of these arguments.
macro_rules! call {
    ($driver:expr, $name:ident($($argument:expr),*)) => {{
        // SAFETY: each call gives the types, and the valid pointers, that the driver documents.
        let status: u32 = unsafe {
            $driver.0.get::<unsafe extern "C" fn($(call!(@ $argument)),*) -> u32>(stringify!($name).as_bytes())?($($argument),*)
        };
        ensure!(status == 0, "{} gives the error {status}", stringify!($name));
    }};
    (@ $argument:expr) => { _ };
}

pub struct Driver(Library);

impl Driver {
    pub fn new() -> Result<Self> {
        // SAFETY: the driver's library is sound to load.
        let (driver, mut context) = (Self(unsafe { Library::new("libcuda.so.1") }?), null_mut::<c_void>());
        call!(driver, cuInit(0_u32));
        call!(driver, cuDevicePrimaryCtxRetain(&raw mut context, 0_i32));
        call!(driver, cuCtxSetCurrent(context));
        Ok(driver)
    }

    fn free(&self, address: u64) -> Result<()> {
        call!(self, cuMemFree_v2(address));
        Ok(())
    }
}

pub struct Gpu<'a> {
    driver: &'a Driver,
    cubin: &'a [u8],
    buffers: Vec<u64>,
}

impl<'a> Gpu<'a> {
    pub fn new(driver: &'a Driver, cubin: &'a [u8]) -> Self {
        Self { driver, cubin, buffers: Vec::new() }
    }
}

impl Drop for Gpu<'_> {
    fn drop(&mut self) {
        self.buffers.iter().for_each(|&address| _ = self.driver.free(address));
    }
}

impl Machine for Gpu<'_> {
    fn upload(&mut self, bytes: &[u8]) -> Result<u64> {
        let mut address = 0_u64;
        call!(self.driver, cuMemAlloc_v2(&raw mut address, bytes.len()));
        self.buffers.push(address);
        call!(self.driver, cuMemcpyHtoD_v2(address, bytes.as_ptr(), bytes.len()));
        Ok(address)
    }

    fn download(&self, address: u64, bytes: &mut [u8]) -> Result<()> {
        call!(self.driver, cuMemcpyDtoH_v2(bytes.as_mut_ptr(), address, bytes.len()));
        Ok(())
    }

    fn encode(&self, map: &TensorMap) -> Result<[u8; 128]> {
        #[repr(align(128))]
        struct Encoded([u8; 128]);
        let element = match map.element {
            ElementType::F64 => 8,
            ElementType::Bf16 => 9,
            ElementType::F32Ftz => 10,
            other => other as u32,
        };
        let (mut encoded, rank, address) = (Encoded([0; 128]), map.sizes.len() as u32, map.address);
        let (to, sizes, steps) = (encoded.0.as_mut_ptr(), map.sizes.as_ptr(), map.element_strides.as_ptr());
        // The driver reads a stride even if there is only one dimension.
        let (strides, swizzle, fill) =
            ([&map.strides[..], &[0]].concat(), map.swizzle as u32, u32::from(map.fills_with_nan));
        match &map.traversal {
            Traversal::Tiled(tile) => call!(
                self.driver,
                cuTensorMapEncodeTiled(
                    to,
                    element,
                    rank,
                    address,
                    sizes,
                    strides.as_ptr(),
                    tile.as_ptr(),
                    steps,
                    map.interleave as u32,
                    swizzle,
                    0_u32,
                    fill
                )
            ),
            Traversal::Im2col { lower, upper, channels, pixels } => call!(
                self.driver,
                cuTensorMapEncodeIm2col(
                    to,
                    element,
                    rank,
                    address,
                    sizes,
                    strides.as_ptr(),
                    lower.as_ptr(),
                    upper.as_ptr(),
                    *channels,
                    *pixels,
                    steps,
                    map.interleave as u32,
                    swizzle,
                    0_u32,
                    fill
                )
            ),
        }
        Ok(encoded.0)
    }

    fn launch(&self, case: &Case, arguments: &[Vec<u8>]) -> Result<()> {
        const MOST_DYNAMIC_SHARED: u32 = 8;
        let ([mut module, mut kernel, none], name) = ([null_mut::<c_void>(); 3], CString::new(&*case.kernel)?);
        let ([gx, gy, gz], [bx, by, bz], shared) =
            (case.geometry.grid, case.geometry.block, case.geometry.dynamic_shared as u32);
        let pointers: Vec<*const u8> = arguments.iter().map(Vec::as_ptr).collect();
        call!(self.driver, cuModuleLoadData(&raw mut module, self.cubin.as_ptr()));
        call!(self.driver, cuModuleGetFunction(&raw mut kernel, module, name.as_ptr()));
        call!(self.driver, cuFuncSetAttribute(kernel, MOST_DYNAMIC_SHARED, shared));
        call!(self.driver, cuLaunchKernel(kernel, gx, gy, gz, bx, by, bz, shared, none, pointers.as_ptr(), none));
        call!(self.driver, cuCtxSynchronize());
        call!(self.driver, cuModuleUnload(module));
        Ok(())
    }
}
