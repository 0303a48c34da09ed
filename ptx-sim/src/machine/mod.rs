//! Runs a launch.
//!
//! `grid` hands clusters to the host's threads, and starts more when some wait for others. A `cluster` gives each of
//! its warps a `turn`, round after round. In a turn, each group of a `warp`'s lanes that are at the same step runs
//! together, and hands what is more than arithmetic to `access`, `copying`, `calls` and `meeting`. All of those work on
//! a `context`.

mod access;
mod builtins;
mod calls;
mod cluster;
mod context;
mod copying;
mod deadlock;
mod grid;
mod meeting;
mod printf;
mod turn;
mod warp;

pub(crate) use grid::{MULTIPROCESSORS, blocks_per_multiprocessor, run};
