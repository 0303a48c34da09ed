//! The baseline. cuBLAS is loaded at run time, so that building needs no CUDA toolkit.

use std::ffi::c_void;
use std::ptr;

use anyhow::{Context as _, Result, ensure};
use cust::stream::Stream;
use cust::sys::CUstream;
use libloading::Library;

use super::product::Product;

type Handle = *mut c_void;
type Create = unsafe extern "C" fn(&mut Handle) -> i32;
type SetStream = unsafe extern "C" fn(Handle, CUstream) -> i32;
type Destroy = unsafe extern "C" fn(Handle) -> i32;
#[rustfmt::skip]
type GemmEx = unsafe extern "C" fn(
    Handle,
    i32, i32,       // whether to transpose A and B
    u32, u32, u32,  // m, n, k
    &f32,           // alpha
    u64, i32, u32,  // A, its type and its leading dimension
    u64, i32, u32,  // B
    &f32,           // beta
    u64, i32, u32,  // C
    i32, i32,       // the type of the sums, and the algorithm
) -> i32;

const AS_IT_IS: i32 = 0;
const TRANSPOSED: i32 = 1;
const BF16: i32 = 14;
const SUMS_IN_F32: i32 = 68;
const ITS_OWN_CHOICE: i32 = -1;

pub struct Cublas {
    handle: Handle,
    gemm: GemmEx,
    destroy: Destroy,
    _library: Library,
}

impl Cublas {
    /// A handle whose work goes on `stream`.
    pub fn new(stream: &Stream) -> Result<Self> {
        unsafe {
            let library = Library::new("libcublas.so.13").context("put the folder of cuBLAS in LD_LIBRARY_PATH")?;
            let (gemm, destroy) = (*library.get(b"cublasGemmEx")?, *library.get(b"cublasDestroy_v2")?);
            let mut handle = ptr::null_mut();
            check(library.get::<Create>(b"cublasCreate_v2")?(&mut handle))?;
            check(library.get::<SetStream>(b"cublasSetStream_v2")?(handle, stream.as_inner()))?;
            Ok(Self { handle, gemm, destroy, _library: library })
        }
    }

    /// Puts the same product on the stream. cuBLAS is column-major, so to it that is Cᵀ = B × Aᵀ.
    pub fn multiply(&self, Product { size, matrices, .. }: &Product<'_>) -> Result<()> {
        let [a, b, c] = matrices.each_ref().map(|matrix| matrix.as_device_ptr().as_raw());
        #[rustfmt::skip]
        let status = unsafe {
            (self.gemm)(
                self.handle, TRANSPOSED, AS_IT_IS, size.n, size.m, size.k,
                &1.0, b, BF16, size.k, a, BF16, size.k,
                &0.0, c, BF16, size.n, SUMS_IN_F32, ITS_OWN_CHOICE,
            )
        };
        check(status)
    }
}

impl Drop for Cublas {
    fn drop(&mut self) {
        unsafe { (self.destroy)(self.handle) };
    }
}

fn check(status: i32) -> Result<()> {
    ensure!(status == 0, "cuBLAS failed with status {status}");
    Ok(())
}
