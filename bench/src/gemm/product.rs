//! The host's side of the kernel: its matrices, their tensor maps, and the launch.

use std::ffi::c_void;

use anyhow::{Result, ensure};
use cust::device::DeviceAttribute;
use cust::prelude::*;
use cust::sys::{self, CUresult};
use fastrand::Rng;
use ptx_bench_gemm::{BOXES, SHARED_BYTES, Size, THREADS};
use ptx_runtime::bf16;

use crate::gpu::Gpu;

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/gemm.ptx"));
/// How many elements of a result are compared with sums in f64.
const SAMPLES: usize = 20_000;

/// C = A × Bᵀ on random matrices, ready to launch.
pub struct Product<'a> {
    gpu: &'a Gpu,
    module: Module,
    blocks: u32,
    factors: [Vec<u16>; 2],
    maps: DeviceBuffer<[u64; 16]>,
    pub(super) size: Size,
    /// The bits of A, B and C.
    pub(super) matrices: [DeviceBuffer<u16>; 3],
}

impl<'a> Product<'a> {
    /// Makes the matrices. TMA needs `n` and `k` to be multiples of 8.
    pub fn new(gpu: &'a Gpu, size: Size) -> Result<Self> {
        let Size { m, n, k } = size;
        let shapes = [[k, m], [k, n], [n, m]];
        let [a_len, b_len, c_len] = shapes.map(|[columns, rows]| columns as usize * rows as usize);
        let mut rng = Rng::with_seed(1);
        let factors = [a_len, b_len].map(|len| (0..len).map(|_| bell_curve(&mut rng).to_bits()).collect::<Vec<_>>());
        let [a, b] = factors.each_ref().map(|factor| DeviceBuffer::from_slice(factor));
        let matrices = [a?, b?, DeviceBuffer::zeroed(c_len)?];
        let maps = (0..3).map(|i| tensor_map(&matrices[i], shapes[i], BOXES[i])).collect::<Result<Vec<_>>>()?;

        let module = gpu.load(PTX)?;
        let most_shared = sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        let kernel = module.get_function("gemm")?.to_raw();
        let status = unsafe { sys::cuFuncSetAttribute(kernel, most_shared, SHARED_BYTES as i32) };
        ensure!(status == CUresult::CUDA_SUCCESS, "a block can't have {SHARED_BYTES} bytes: {status:?}");
        let blocks = size.blocks(Device::get_device(0)?.get_attribute(DeviceAttribute::MultiprocessorCount)? as u32);
        Ok(Self { gpu, module, blocks, factors, maps: DeviceBuffer::from_slice(&maps)?, size, matrices })
    }

    /// Puts our kernel on the stream.
    pub fn launch(&self) -> Result<()> {
        let (gemm, stream, Size { m, n, k }) = (self.module.get_function("gemm")?, &self.gpu.stream, self.size);
        let (blocks, threads, shared) = (self.blocks, THREADS as u32, SHARED_BYTES as u32);
        Ok(unsafe { launch!(gemm<<<blocks, threads, shared, stream>>>(self.maps.as_device_ptr(), m, n, k)) }?)
    }

    /// C after `multiply`, which must write all of it, and be right in a sample of it.
    pub fn checked(&self, multiply: impl FnOnce() -> Result<()>) -> Result<Vec<bf16>> {
        let ([.., c], size) = (&self.matrices, self.size);
        let status = unsafe { sys::cuMemsetD16_v2(c.as_device_ptr().as_raw(), bf16::NAN.to_bits(), c.len()) };
        ensure!(status == CUresult::CUDA_SUCCESS, "C can't be cleared: {status:?}");
        multiply()?;
        self.gpu.stream.synchronize()?;
        let c: Vec<_> = c.as_host_vec()?.into_iter().map(bf16::from_bits).collect();
        ensure!(c.iter().all(|element| element.is_finite()), "{size:?}: some of C is not written");

        let (n, k, mut rng) = (size.n as usize, size.k as usize, Rng::with_seed(2));
        let row = |factor: usize, row: usize| {
            self.factors[factor][row * k..][..k].iter().map(|&bits| f64::from(bf16::from_bits(bits).to_f32()))
        };
        for index in (0..SAMPLES).map(|_| rng.usize(..c.len())) {
            let (i, j, got) = (index / n, index % n, c[index].to_f64());
            let exact = row(0, i).zip(row(1, j)).map(|(a, b)| a * b).sum();
            ensure!(self.agree(got, exact), "{size:?}: C[{i}][{j}] is {got}, not {exact}");
        }
        Ok(c)
    }

    /// Whether two values of an element differ only by one step of bf16, and by the rounding of `k` sums in f32.
    pub(super) fn agree(&self, x: f64, y: f64) -> bool {
        (x - y).abs() <= x.abs().max(y.abs()) / 128.0 + f64::from(self.size.k) * 1e-6
    }
}

/// A value with about the standard normal distribution. Zeros or small integers would draw less power, and run faster.
fn bell_curve(rng: &mut Rng) -> bf16 {
    let bits = rng.u64(..);
    let sum: i32 = [0, 16, 32, 48].into_iter().map(|shift| i32::from((bits >> shift) as i16)).sum();
    bf16::from_f32(sum as f32 * (3.0_f32.sqrt() / 65536.0))
}

/// A `CUtensorMap`.
#[repr(C, align(64))]
struct TensorMap([u64; 16]);

// cust's bindings are older than Hopper.
unsafe extern "C" {
    fn cuTensorMapEncodeTiled(
        map: &mut TensorMap,
        element_type: u32,
        rank: u32,
        address: *mut c_void,
        sizes: &[u64; 2],
        row_bytes: &u64,
        box_sizes: &[u32; 2],
        box_strides: &[u32; 2],
        interleave: u32,
        swizzle: u32,
        l2_promotion: u32,
        fill: u32,
    ) -> CUresult;
}

/// The map of a row-major matrix of bf16, whose box has the 128-byte swizzle in shared memory.
fn tensor_map(matrix: &DeviceBuffer<u16>, [columns, rows]: [u32; 2], tile: [usize; 2]) -> Result<[u64; 16]> {
    const BF16: u32 = 9;
    const SWIZZLE_128: u32 = 3;
    let (mut map, address) = (TensorMap([0; 16]), matrix.as_device_ptr().as_mut_ptr().cast());
    let (sizes, row_bytes, tile) =
        ([columns.into(), rows.into()], 2 * u64::from(columns), tile.map(|side| side as u32));
    let status = unsafe {
        cuTensorMapEncodeTiled(&mut map, BF16, 2, address, &sizes, &row_bytes, &tile, &[1, 1], 0, SWIZZLE_128, 0, 0)
    };
    ensure!(status == CUresult::CUDA_SUCCESS, "TMA can't address a matrix of {rows} × {columns}: {status:?}");
    Ok(map.0)
}
