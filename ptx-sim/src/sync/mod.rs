//! The objects that threads wait on. When a block's own barriers open is ptx-model's to say.

mod cluster;
mod mbarrier;

pub(crate) use cluster::ClusterBarrier;
pub(crate) use mbarrier::{MbarrierRef, MbarrierState};
