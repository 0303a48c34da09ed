//! What runs beside the threads: `cp.async`, bulk and tensor copies, and `wgmma`.
//!
//! Each takes effect as late as the program allows, which is when something waits for it. So a kernel that lacks a
//! wait computes with old data here, and doesn't pass by luck.

mod copies;
mod descriptor;
mod tensor_box;
pub(crate) mod tensor_map;
mod transfer;
mod wgmma;

pub(crate) use copies::{Copies, QueueKind};
pub(crate) use descriptor::Operand;
pub(crate) use tensor_box::{Run, runs};
pub(crate) use transfer::{Origin, Piece, Transfer};
pub(crate) use wgmma::TensorCores;
