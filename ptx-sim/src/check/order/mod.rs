//! Finds data races by happens-before, as the PTX memory model defines them.
//!
//! Each warp, and each engine that works for it, is an agent with a time of its own, which goes up when it releases.
//! An access is stamped with its agent, its lanes and that time, and is kept in the `shadow` of the bytes that it
//! touches. Each thread has `knowledge`: a vector `clock` of the stamps that happen before what it does next. Two
//! accesses to the same byte `race` if one writes, if the later one's thread doesn't know the earlier one's stamp, and if
//! they are not both strong within each other's scope. This is FastTrack (Flanagan and Freund, 2009), with masks of lanes
//! in place of single threads.
//!
//! `events` hands each event to `accesses`, `barriers`, `mbarriers`, `engines` or `lifetime`, which pass knowledge on
//! within a `scene`. Where the model is stricter than GPUs and common code are, more is taken to be ordered, never less.

mod accesses;
mod agents;
mod barriers;
mod clock;
mod engines;
mod events;
mod knowledge;
mod lifetime;
mod mbarriers;
mod race;
mod scene;
mod shadow;

pub(super) use scene::{ClusterOrder, LaunchOrder};
