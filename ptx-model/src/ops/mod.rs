//! What instructions compute, as pure functions of bits. Nothing here knows of text, threads or memory.
//!
//! A value travels in the low bits of a `u64`, and a 128-bit one in two. An operation ignores the bits above an input's
//! type, and clears those above a result's. Only a conversion to a signed integer extends its sign instead, since its
//! register may be wider than its type.
//!
//! The `apply` functions are inlined, so that a caller who knows the operation gets only the code of that one.

mod atomic;
mod barrier;
mod bits;
mod carry;
mod compare;
mod compute;
pub mod float;
mod integer;
mod logic;
pub mod matrix;
mod special;
mod video;
mod warp;

pub use atomic::{Reduction, Update};
pub use barrier::{Arrival, Arrivals, Opened};
pub use bits::{Inputs, Int, Lanes, Outputs, Pure, Repack, lanes};
pub use carry::Carry;
pub use compare::{Combine, Compare, Number, Relation, Select, Verdict};
pub use compute::Compute;
pub use integer::{Half, Integer, IntegerOp};
pub use logic::{Logic, LogicOp};
pub use special::{Special, SpecialVector};
pub use video::{Part, Video, VideoForm, VideoOp};
pub use warp::{Collective, Shuffle};
