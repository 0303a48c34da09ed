//! Launches a `#[kernel]` on the buffers of `cust` or `cudarc`, with arguments that the compiler checks.
//!
//! Turn on the feature `cust` or `cudarc`. The driver must be that of CUDA 12.4 or later.
//!
//! ```
//! # #[cfg(feature = "cudarc")] mod example {
//! use std::sync::Arc;
//!
//! use cudarc::driver::{CudaModule, CudaSlice, CudaStream};
//! use ptx_runtime::{kernel, thread};
//!
//! #[kernel]
//! pub fn scale(values: &mut [f32], factor: f32) {
//!     if let Some(value) = values.get_mut(thread::index_1d() as usize) {
//!         *value *= factor;
//!     }
//! }
//!
//! fn double(module: &Arc<CudaModule>, stream: &Arc<CudaStream>, values: &mut CudaSlice<f32>) -> ptx_launch::Result {
//!     let blocks = values.len().div_ceil(256) as u32;
//!     unsafe { ptx_launch::launch!(module, stream, scale[blocks, 256](values, 2.0)) }
//! }
//! # }
//! ```

#![cfg_attr(not(any(feature = "cust", feature = "cudarc")), allow(dead_code, unused_imports, unused_macros))]

mod argument;
#[cfg(feature = "cudarc")]
mod cudarc;
#[cfg(feature = "cust")]
mod cust;
mod driver;
mod error;
mod launch;
mod macros;
mod stream;
mod tensor_map;

pub use argument::{Argument, Unchecked};
pub use error::{Error, Result};
pub use stream::Stream;
pub use tensor_map::{Element, Swizzle, TensorMap, Tiles};

/// What [`launch!`] expands to. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::argument::{Arguments, Parameter};
    pub use crate::launch::{launch, name_of};
}
