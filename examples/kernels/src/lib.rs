//! The examples' kernels. Each has a host program of the same name in `../src`.
//!
//! This is an ordinary library. `cargo ptx build` turns it into PTX, and `cargo test` runs it on the CPU model.

#![no_std]

pub mod add128;
pub mod clz;
pub mod mad_wide;
pub mod montgomery;
pub mod reduce;
