//! Runs the cases on a Hopper GPU, or on the simulator. `CASES=bits` narrows them.
//!
//! A fault spoils CUDA for the whole process, and some cases fault on purpose. So the cases run in a child process, and
//! another takes over after each fault.

use std::cell::Cell;
use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::process::{self, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, ptr};

use cust::prelude::*;
use cust::sys::{self, CUresult};
use ptx_runtime::tma::TensorMap;
use ptx_wrapper_cases::harness::{self, Case, Device, Launch};

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/cases.ptx"));
/// Tells a child which case to start from.
const FIRST: &str = "FIRST_CASE";
const PASSED: &str = "case passed";
const LAUNCH_TIMEOUT: Duration = Duration::from_secs(5);
/// The cases that need textures, or a GPU's own clock, cache policies or placement of blocks.
const NOT_SIMULATED: [&str; 4] = ["images::", "control::time_sleeps", "memory::make_policies", "special::placement"];

fn needs_hardware(case: &Case) -> bool {
    NOT_SIMULATED.iter().any(|part| case.path().contains(part))
}

#[test]
fn results_on_any_device() {
    run_cases("results_on_any_device", |case| !needs_hardware(case));
}

#[test]
#[ignore = "needs a GPU; `make gpu-test` runs it"]
fn results_on_hardware() {
    run_cases("results_on_hardware", needs_hardware);
}

/// Runs the chosen cases in child processes, each of which starts at the test called `test`.
fn run_cases(test: &str, chosen: fn(&Case) -> bool) {
    let cases: Vec<_> = harness::cases().into_iter().filter(|case| chosen(case)).collect();
    if let Ok(first) = env::var(FIRST) {
        run_until_a_fault(&cases[first.parse().unwrap()..]);
    }
    let (mut next, mut failed) = (0, Vec::new());
    while next < cases.len() {
        let mut child = Command::new(env::current_exe().unwrap());
        // The faults that are on purpose would fail the whole of `cargo ptx sim`.
        child.env_remove("PTX_SIM_FAULTS");
        child.args([test, "--exact", "--include-ignored", "--nocapture"]);
        let output = child.env(FIRST, next.to_string()).stderr(Stdio::inherit()).output().unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        assert!(printed.contains("GPU ready"), "the cases can't be loaded on a GPU");
        next += printed.matches(PASSED).count();
        failed.extend(printed.lines().filter_map(|line| line.strip_prefix("case failed: ")).map(String::from));
        next += printed.matches("case failed: ").count();
        if !output.status.success() {
            failed.push(cases[next].path());
            next += 1;
        }
    }
    assert!(failed.is_empty(), "of {} cases, these fail: {failed:#?}", cases.len());
    println!("{} cases pass", cases.len());
}

fn run_until_a_fault(cases: &[&Case]) -> ! {
    let _context = cust::quick_init().expect("there is a GPU");
    let gpu = Gpu { module: Module::from_ptx(PTX, &[]).expect("the GPU takes sm_90a"), faulted: Cell::new(false) };
    println!("GPU ready");
    for case in cases {
        match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| (case.run)(&gpu))) {
            Ok(()) => println!("{PASSED}"),
            Err(_) => {
                eprintln!("FAILED {}", case.path());
                println!("case failed: {}", case.path());
            }
        }
        if gpu.faulted.get() {
            break;
        }
    }
    process::exit(0)
}

// cust predates it.
unsafe extern "C" {
    fn cuTensorMapEncodeTiled(
        map: *mut TensorMap,
        element_type: u32,
        rank: u32,
        tensor: *mut u32,
        extents: *const u64,
        strides: *const u64,
        box_extents: *const u32,
        steps: *const u32,
        interleave: u32,
        swizzle: u32,
        l2_promotion: u32,
        fill: u32,
    ) -> CUresult;
}

struct Gpu {
    module: Module,
    faulted: Cell<bool>,
}

impl Gpu {
    fn check(&self, result: CUresult) -> Result<(), String> {
        self.faulted.set(self.faulted.get() || result != CUresult::CUDA_SUCCESS);
        if result == CUresult::CUDA_SUCCESS { Ok(()) } else { Err(format!("{result:?}")) }
    }
}

impl Device for Gpu {
    fn is_gpu(&self) -> bool {
        true
    }

    unsafe fn upload(&self, from: *const u8, bytes: usize) -> *mut u8 {
        let mut address = 0;
        self.check(unsafe { sys::cuMemAlloc_v2(&mut address, bytes.max(1)) }).unwrap();
        self.check(unsafe { sys::cuMemcpyHtoD_v2(address, from.cast(), bytes) }).unwrap();
        address as *mut u8
    }

    unsafe fn download(&self, from: *const u8, to: *mut u8, bytes: usize) {
        self.check(unsafe { sys::cuMemcpyDtoH_v2(to.cast(), from as u64, bytes) }).unwrap();
    }

    fn tensor_map(&self, tensor: *mut u32, extents: &[u32], box_extents: &[u32]) -> *mut TensorMap {
        const UINT32: u32 = 2;
        let extents: Vec<u64> = extents.iter().copied().map(u64::from).collect();
        let strides: Vec<u64> = (1..=extents.len()).map(|inner| 4 * extents[..inner].iter().product::<u64>()).collect();
        let mut map = MaybeUninit::<TensorMap>::uninit();
        unsafe {
            let (map, rank, steps) = (map.as_mut_ptr(), extents.len() as u32, [1; 5]);
            let (extents, strides, boxed) = (extents.as_ptr(), strides.as_ptr(), box_extents.as_ptr());
            let result =
                cuTensorMapEncodeTiled(map, UINT32, rank, tensor, extents, strides, boxed, steps.as_ptr(), 0, 0, 0, 0);
            self.check(result).unwrap();
            self.upload(map.cast(), size_of::<TensorMap>()).cast()
        }
    }

    fn image(&self, width: usize, texels: &[u32]) -> [u64; 2] {
        let (height, row_bytes) = (texels.len() / width, 4 * width);
        let layout = sys::CUDA_ARRAY3D_DESCRIPTOR {
            Width: width,
            Height: height,
            Depth: 0,
            Format: sys::CUarray_format::CU_AD_FORMAT_UNSIGNED_INT32,
            NumChannels: 1,
            Flags: sys::CUDA_ARRAY3D_SURFACE_LDST | sys::CUDA_ARRAY3D_TEXTURE_GATHER,
        };
        let sampling = sys::CUDA_TEXTURE_DESC {
            addressMode: [sys::CUaddress_mode::CU_TR_ADDRESS_MODE_CLAMP; 3],
            flags: sys::CU_TRSF_READ_AS_INTEGER,
            ..Default::default()
        };
        let (mut array, mut texture, mut surface) = (ptr::null_mut(), 0, 0);
        self.check(unsafe { sys::cuArray3DCreate_v2(&mut array, &layout) }).unwrap();
        let copy = sys::CUDA_MEMCPY2D {
            srcXInBytes: 0,
            srcY: 0,
            srcMemoryType: sys::CUmemorytype::CU_MEMORYTYPE_HOST,
            srcHost: texels.as_ptr().cast(),
            srcDevice: 0,
            srcArray: ptr::null_mut(),
            srcPitch: row_bytes,
            dstXInBytes: 0,
            dstY: 0,
            dstMemoryType: sys::CUmemorytype::CU_MEMORYTYPE_ARRAY,
            dstHost: ptr::null_mut(),
            dstDevice: 0,
            dstArray: array,
            dstPitch: 0,
            WidthInBytes: row_bytes,
            Height: height,
        };
        // The default resource is an array.
        let mut resource = sys::CUDA_RESOURCE_DESC::default();
        resource.res.array.hArray = array;
        unsafe {
            self.check(sys::cuMemcpy2D_v2(&copy)).unwrap();
            self.check(sys::cuTexObjectCreate(&mut texture, &resource, &sampling, ptr::null())).unwrap();
            self.check(sys::cuSurfObjectCreate(&mut surface, &resource)).unwrap();
        }
        [texture, surface]
    }

    fn launch(&self, name: &str, sizes: Launch, arguments: &[*const c_void], _: &dyn Fn()) -> Result<(), String> {
        let function = self.module.get_function(name).expect("the module has the kernel").to_raw();
        let Launch { grid: [gx, gy, gz], block: [bx, by, bz], shared } = sizes;
        let (stream, arguments) = (ptr::null_mut(), arguments.as_ptr().cast_mut().cast());
        unsafe {
            let most_shared = sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            self.check(sys::cuFuncSetAttribute(function, most_shared, shared as i32))?;
            self.check(sys::cuLaunchKernel(
                function,
                gx,
                gy,
                gz,
                bx,
                by,
                bz,
                shared,
                stream,
                arguments,
                ptr::null_mut(),
            ))?;
        }
        let start = Instant::now();
        loop {
            match unsafe { sys::cuStreamQuery(stream) } {
                CUresult::CUDA_ERROR_NOT_READY if start.elapsed() < LAUNCH_TIMEOUT => std::thread::yield_now(),
                CUresult::CUDA_ERROR_NOT_READY => {
                    eprintln!("`{name}` hangs");
                    process::abort();
                }
                result => return self.check(result),
            }
        }
    }
}
