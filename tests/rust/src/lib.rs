//! Kernels of ordinary Rust, each the smallest that shows something which LLVM alone gets wrong, or makes slow.

#![no_std]
#![allow(missing_docs, clippy::missing_safety_doc, reason = "each kernel is described by its test")]

extern crate alloc;

pub mod atomics;
pub mod control;
pub mod math;
pub mod memory;
pub mod numbers;
pub mod parameters;
pub mod reported;
pub mod services;
pub mod shared;

fn index() -> usize {
    ptx_runtime::thread::index_1d() as usize
}
