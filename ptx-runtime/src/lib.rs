//! Inline PTX for Rust GPU kernels that the compiler really checks.
//!
//! ```
//! use ptx_runtime::ptx;
//!
//! fn mad_wide(a: u32, b: u32, c: u64) -> u64 {
//!     let d;
//!     ptx! { mad.wide.u32 d, a, b, c; }
//!     d
//! }
//!
//! assert_eq!(mad_wide(1 << 31, 4, 1), (1 << 33) + 1);
//! ```
//!
//! On a GPU, [`ptx!`] is one `asm!`. Anywhere else it runs on a model that gives the GPU's bits, so the example above is
//! a test. The modules wrap the common instructions, so most kernels need no PTX of their own.

#![no_std]
#![allow(clippy::needless_late_init, reason = "it takes a block that writes a variable for a plain assignment")]
#![cfg_attr(target_arch = "nvptx64", feature(allow_internal_unstable, asm_experimental_arch), allow(internal_features))]

// From its version 0.2 on, ptx-build makes this check itself.
#[cfg(all(ptx_sm = "75", not(ptx_build = "2"), not(rust_analyzer)))]
compile_error!(concat!(
    "ptx-runtime ",
    env!("CARGO_PKG_VERSION"),
    " can't be built by ptx-build 0.1; update ptx-build, or install the `cargo ptx` of the crate cargo-ptx"
));

#[cfg(not(target_arch = "nvptx64"))]
extern crate std;

#[doc(hidden)]
#[path = "private/mod.rs"]
pub mod __private;
pub mod bits;
pub mod carry;
#[cfg(any(ptx_sm = "90", not(ptx_build = "2")))]
pub mod cluster;
pub mod control;
#[cfg(any(ptx_sm = "80", not(ptx_build = "2")))]
pub mod cp_async;
#[cfg(not(target_arch = "nvptx64"))]
pub mod cpu;
pub mod debug;
pub mod float;
pub mod int;
mod macros;
pub mod math;
#[cfg(any(ptx_sm = "80", not(ptx_build = "2")))]
pub mod mbarrier;
pub mod memory;
pub mod mma;
mod number;
#[cfg(any(ptx_sm = "90", not(ptx_build = "2")))]
pub mod pipeline;
mod shared_memory;
pub mod special;
pub mod thread;
#[cfg(any(ptx_sm = "90", not(ptx_build = "2")))]
pub mod tma;
mod unroll;
pub mod warp;
#[cfg(any(ptx_sm = "90a", ptx_sm = "100f", ptx_sm = "110f", ptx_sm = "120f", not(ptx_build = "2")))]
pub mod warpgroup;
#[cfg(any(ptx_sm = "90a", not(ptx_build = "2")))]
pub mod wgmma;

pub use half::{bf16, f16};
/// Puts a `static` in constant memory, which is fastest when a warp's threads all read the same address.
///
/// It is read as any static is. The host can set it before a launch, by the static's name. Off the GPU it stays an
/// ordinary static.
///
/// ```
/// #[ptx_runtime::constant]
/// static MODULUS: [u32; 2] = [0xffff_fffb, 1];
///
/// assert_eq!(MODULUS[1], 1);
/// ```
#[cfg(not(target_arch = "nvptx64"))]
#[doc(inline)]
pub use ptx_macro::constant_on_cpu as constant;
#[cfg(target_arch = "nvptx64")]
pub use ptx_macro::constant_on_gpu as constant;
/// Makes a function a kernel, whose PTX entry has the function's name. Off the GPU it stays an ordinary function.
///
/// | Option | Directive | Meaning |
/// |---|---|---|
/// | `max_threads = 384` | `.maxntid` | the most threads that a block will have |
/// | `min_blocks = 1` | `.minnctapersm` | how many blocks should fit on one multiprocessor |
/// | `max_registers = 64` | `.maxnreg` | the most registers that a thread may have |
/// | `cluster = (2, 1, 1)` | `.reqnctapercluster` | the blocks in a cluster; sm_90 and later |
/// | `instances(fill_u8 = <u8, 16>, …)` | | for a generic function, an entry for each name |
///
/// A number may be any constant expression. A slice is two parameters, its pointer and its length.
///
/// ```
/// use ptx_runtime::{kernel, ptx};
///
/// #[kernel(max_threads = 256)]
/// pub unsafe fn lanes(out: *mut u32) {
///     let lane;
///     ptx! { mov.u32 lane, %laneid; }
///     unsafe { *out.add(lane as usize) = lane };
/// }
/// ```
#[cfg(not(target_arch = "nvptx64"))]
#[doc(inline)]
pub use ptx_macro::kernel_on_cpu as kernel;
#[cfg(target_arch = "nvptx64")]
pub use ptx_macro::kernel_on_gpu as kernel;
pub use shared_memory::{SharedPtr, dynamic_shared};
pub use unroll::unroll;
