//! What the tests share: building kernel crates, and reading their PTX and machine code.
//!
//! Everything here panics with a readable message when it fails, including when a tool is missing.
//!
//! ```no_run
//! let source = "
//!     use ptx_runtime::{kernel, ptx};
//!     #[kernel]
//!     pub unsafe fn count(p: *mut u32) { unsafe { ptx! { popc.b32 *p, *p; } } }
//! ";
//! let module = ptx_tests::Scratch::new("count", source).module("sm_90a");
//! assert!(module.entry("count").contains("popc.b32"));
//! assert_eq!(module.sass("count").count("POPC"), 1);
//! ```

mod module;
mod scratch;

pub use module::{Module, Sass};
pub use ptx_build::internal::{CudaTool, Instruction, Resources, assemble};
pub use scratch::{Scratch, build, target_dir, workspace};

/// Runs the examples of the page on building as tests.
#[cfg(doctest)]
#[doc = include_str!("../../docs/building.md")]
mod manual {}
