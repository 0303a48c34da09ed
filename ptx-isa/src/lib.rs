//! The PTX instruction table and its matcher.

pub mod marker;
mod target;

pub use target::{Target, Targets, Version};
