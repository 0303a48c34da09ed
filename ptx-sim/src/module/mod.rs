//! Reads PTX text into a program, in one pass.
//!
//! `tokens` cuts the text, and `items` reads what stands at the top. A function's `body` is read with its `scopes`,
//! and each `instruction` is matched by ptx-isa's table, decoded, and turned into steps. Those then get a `preamble`
//! and an `order`.

mod asynchronous;
mod body;
mod builder;
mod constant;
mod declaration;
mod initialiser;
mod instruction;
mod items;
mod operand;
mod order;
mod preamble;
mod scopes;
mod tokens;

pub(crate) use items::read;
