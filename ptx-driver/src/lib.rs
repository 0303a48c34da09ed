//! The CUDA driver's C interface, over ptx-sim. This crate is internal to `ptx!`; `cargo ptx sim` runs a program with it.
//!
//! Each file of `api` exports one family of the driver's functions, and trusts its pointers as far as NVIDIA's
//! documentation says that the driver does. `state` has what the handles stand for.
//!
//! All work is done before the call that asks for it returns, which is one of the orders that streams allow. As on a
//! GPU, a launch that faults still succeeds, and every later call in its context returns the fault's code.

mod api;
mod image;
mod out;
mod report;
pub mod settings;
mod state;
mod status;
