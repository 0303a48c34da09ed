//! The wrappers' test cases, a file for each module. `case!` and `kernel_case!`, in `harness/macros.rs`, declare them.
//!
//! Built for the GPU, this crate is the kernels. Built for the host, it is those on the CPU model, and their references.

#![cfg_attr(target_arch = "nvptx64", no_std, feature(abi_ptx, asm_experimental_arch))]
// inventory names a system that this compiler may not know.
#![allow(unexpected_cfgs)]
// A case's reference uses what its kernel doesn't.
#![cfg_attr(target_arch = "nvptx64", allow(dead_code, unused_imports, unused_macros))]

#[macro_use]
pub mod harness;

mod bits;
mod carry;
#[cfg(any(ptx_sm = "90", not(ptx_build = "2")))]
mod cluster;
mod control;
#[cfg(any(ptx_sm = "80", not(ptx_build = "2")))]
mod cp_async;
mod float;
mod images;
#[cfg(any(ptx_sm = "90a", not(ptx_build = "2")))]
mod instructions;
mod int;
mod kernel_support;
mod matrices;
#[cfg(any(ptx_sm = "80", not(ptx_build = "2")))]
mod mbarrier;
mod memory;
mod memory_atomics;
mod mma;
mod montgomery;
#[cfg(any(ptx_sm = "90", not(ptx_build = "2")))]
mod pipeline;
mod special;
mod thread;
#[cfg(any(ptx_sm = "90", not(ptx_build = "2")))]
mod tma;
mod unwrapped_matrices;
mod warp;
#[cfg(any(ptx_sm = "90a", ptx_sm = "100f", not(ptx_build = "2")))]
mod warpgroup;
#[cfg(any(ptx_sm = "90a", not(ptx_build = "2")))]
mod wgmma;
