//! The state spaces and their allocations. Every access gets its pointer from [`Memory::region`].

mod global;
mod local;
mod shared;
mod spaces;
pub(crate) mod window;

pub(crate) use global::{Global, View};
pub(crate) use local::Locals;
pub(crate) use shared::{SharedLayout, SharedVariable};
pub(crate) use spaces::{Accessor, Memory, Region, Use};
