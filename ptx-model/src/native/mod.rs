//! Runs kernels as native Rust, with their `ptx!` blocks interpreted.
//!
//! `block` decodes a `listing` and runs it, and hands whatever is more than arithmetic to `effects`. Those reach
//! `memory`, or ask the running `thread` to wait. `scheduler` owns a launch, and gives its threads turns in the order
//! that each block's `rendezvous` allows.

mod block;
mod effects;
mod listing;
mod memory;
#[cfg(unix)]
mod overflow;
mod rendezvous;
mod scheduler;
mod shared;
mod spin;
mod stacks;
mod thread;
mod watchdog;

pub use block::{Block, run};
pub use scheduler::launch;
pub use thread::{dynamic_shared, shared};
