//! Runs PTX modules on a CPU, with the bits of a Hopper GPU. This crate is internal to `ptx!`.
//!
//! ```
//! use ptx_sim::{Device, Geometry, Launch};
//!
//! let device = Device::new();
//! let module = device.load(
//!     ".version 8.0 .target sm_90 .address_size 64
//!     .entry count(.param .u64 total) {
//!         .reg .u64 p;
//!         ld.param.u64 p, [total];
//!         red.add.u32 [p], 1;
//!     }",
//! )?;
//! let total = device.allocate(4)?;
//! let geometry = Geometry::new([3, 1, 1], [50, 1, 1]);
//! module.kernel("count").unwrap().launch(&Launch::new(geometry, &total.to_le_bytes()))?;
//!
//! let mut bytes = [0; 4];
//! device.read(total, &mut bytes)?;
//! assert_eq!(u32::from_le_bytes(bytes), 150);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! `module` reads the text into a `program` of decoded steps. `machine` runs those, a warp's converged lanes at a time,
//! over `registers` that are stored by lane. It reaches `memory` through one function, waits through `sync`, and hands
//! copies and `wgmma` to the `engines`, which do them as late as the program allows. What an instruction does to bits
//! is ptx-model's to say. `check` looks for races and other mistakes, and sees the machine only through `watch`.

mod check;
mod device;
mod engines;
mod error;
mod kernel;
mod launch;
mod machine;
mod memory;
mod module;
mod program;
mod registers;
mod sync;
mod watch;

pub use device::{Device, Module};
pub use engines::tensor_map::{ElementType, Interleave, Swizzle, TensorMap, Traversal};
pub use error::{Fault, FaultKind, LaunchError, MemoryError, Place, ReadError, Refusal, SourceLine};
pub use kernel::Kernel;
pub use launch::Launch;
pub use program::{Directives, Parameter};
pub use ptx_model::geometry::{Geometry, ThreadId};
