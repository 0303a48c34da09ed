//! Runs a launch.
//!
//! `grid` hands clusters to the host's threads, and starts more when some wait for others. A `cluster` gives each of
//! its warps a `turn`, round after round. In a turn, each group of a `warp`'s lanes that are at the same step runs
//! together, and hands what is more than arithmetic to `access`, `copying`, `calls` and `meeting`. An access first
//! finds its `reach`, and lanes that have met may go on to a `barrier` or move `matrices`. All of those work on a
//! `context`.

mod access;
mod barrier;
mod builtins;
mod calls;
mod cluster;
mod context;
mod copying;
mod deadlock;
mod grid;
mod matrices;
mod meeting;
mod printf;
mod reach;
mod turn;
mod warp;

pub(crate) use grid::{MULTIPROCESSORS, blocks_per_multiprocessor, run};
