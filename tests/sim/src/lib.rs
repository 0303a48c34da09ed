//! Holds the simulator to the hardware.
//!
//! A [`Case`] is one launch, with all its inputs. The program `record` runs each on a GPU and writes a digest of its
//! output to `recordings/`, and the tests replay them on the simulator.

mod case;
pub mod compiled;
pub mod gemm;
pub mod matrices;
pub mod mistakes;
mod samples;
pub mod tensors;

pub use case::{Argument, Case, Machine, Simulator, digest};
