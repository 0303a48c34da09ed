//! Holds the CPU model to the hardware.
//!
//! The table's [`forms`] become [`Case`]s: programs of a few lines, which run on rows of [`inputs`] both as a [`kernel`]
//! and on the [`model`]. The GPU test compares the two, and a [`recording`] of the first rows stands in for the GPU.

mod case;
pub mod forms;
pub mod inputs;
pub mod kernel;
pub mod model;
pub mod random;
pub mod recording;
mod tolerance;

pub use case::{Case, Column, Row};

/// The shape of every block, with three sizes that differ from 1.
pub const BLOCK: [u32; 3] = [8, 2, 16];
/// The threads in a block. Each runs one row.
pub const THREADS: usize = 256;

/// Calls `$test!` with the name of each family that is compared.
#[macro_export]
macro_rules! each_family {
    ($test:ident) => {
        $test!(
            integer carry logic compare float half convert video r#move load_store atomic barrier warp special_registers
        );
    };
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/testing.md")]
mod manual {}
