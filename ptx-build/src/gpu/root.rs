//! The crate that a kernel crate is linked into, which supplies what `core` and `alloc` expect of a platform. The files
//! of this folder are not modules of ptx-build: rustc compiles them for the GPU.

#![no_std]
#![feature(asm_experimental_arch, linkage)]

extern crate kernels;

mod allocator;
mod compare;
mod exp;
mod panic;

#[unsafe(no_mangle)]
#[linkage = "weak"]
extern "C" fn __ptx_expf(x: f32) -> f32 {
    unsafe extern "C" {
        safe fn __nv_fmaf(a: f32, b: f32, c: f32) -> f32;
    }
    exp::exp(x, |a, b, c| __nv_fmaf(a, b, c))
}
