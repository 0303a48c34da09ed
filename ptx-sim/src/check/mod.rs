//! Finds the mistakes that a GPU mostly lets pass. docs/checks.md lists them, and what is left out.
//!
//! `checker` shows each event of a launch to five checks, which know nothing of each other:
//!
//! - `order` follows happens-before, for races, missing waits and fences, mbarriers, and blocks that end too soon;
//! - `undefined` follows the bits that were never written, until they are used;
//! - `accumulators` guards the registers of a `wgmma`;
//! - `bases` holds each access to the buffer that its pointer was derived from;
//! - `skipping` finds lanes that go round an aligned barrier.

mod accumulators;
mod bases;
mod checker;
mod order;
mod skipping;
mod undefined;

pub(crate) use checker::Checker;
