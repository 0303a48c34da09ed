//! Builds a Rust kernel crate to PTX, on stable Rust and without altering the installed toolchain.
//!
//! In the host crate's `build.rs`:
//!
//! ```no_run
//! ptx_build::Build::new("kernels", "sm_90a").compile("kernels.ptx");
//! ```
//!
//! The host then has the PTX as `include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"))`.
//!
//! # Environment
//!
//! | Variable | Meaning |
//! |---|---|
//! | `PTX_CACHE_DIR` | where `core` is cached, and where tools are looked for last; `~/.cache/cargo-ptx` by default |
//! | `CUDA_PATH`, `CUDA_HOME`, `CUDA_ROOT` | a CUDA toolkit to prefer to the one on `PATH` or in `/usr/local/cuda` |

mod build;
mod cargo;
mod cuda_std;
mod error;
mod files;
mod flags;
mod inputs;
mod link;
mod llvm;
mod module;
mod output;
mod ptxas;
mod sass;
mod script;
mod stage;
mod steps;
mod sysroot;
mod toolchain;
mod tools;
mod version;

pub use build::Build;
pub use error::Error;
pub use output::Output;

/// What `cargo-ptx` and this project's tests share with the library. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::module::{Function, functions};
    pub use crate::ptxas::{Assembly, Resources, assemble};
    pub use crate::sass::{Instruction, Kernel, Listing, Location, disassemble, parse_listing};
    pub use crate::tools::{CudaTool, cache_dir};
}
