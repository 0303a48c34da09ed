//! The crate that a kernel crate is linked into, which supplies what `core` and `alloc` expect of a platform. The files
//! of this folder are not modules of ptx-build: rustc compiles them for the GPU.

#![no_std]
#![feature(asm_experimental_arch, linkage)]

extern crate kernels;

#[cfg(allocator)]
mod allocator;
mod compare;
mod exp;
#[cfg(panic_handler)]
mod panic;
