//! The kernels that the benchmarks time. The examples' own kernels are linked into the same module.

#![no_std]

pub mod activations;
pub mod fp64;
pub mod montgomery;
pub mod ordinary;
pub mod scalar;
