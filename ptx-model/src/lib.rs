//! What PTX instructions compute, on a CPU. This crate is internal to `ptx!`.
//!
//! Off the GPU, each invocation becomes a listing and an array of registers. A listing has one instruction on each line:
//!
//! ```text
//! setp.ne.u32 r3|_, r0, 0
//! @!r3 bra 3
//! ld.global.v2.u32 {r1 r4}, [r2+-16]
//! mov.u32 r1, %tid.x
//! ```
//!
//! | Written | Meaning |
//! |---|---|
//! | `r3`, `!r3`, `-r3`, `r3.b0` | a register. The first ones are the caller's array; the others start at zero |
//! | `7`, `-1` | an immediate, in decimal. A float is given as its bits, and a label as the index of its line |
//! | `{r1 r2 _}`, `r1\|r2`, `_`, `%tid.x` | a vector, a pair, the sink, a special register |
//! | `[r2+16]`, `[r2+r5]`, `[r2+0 {r3 r4}]` | an address. It always has an offset, which may be a register |
//!
//! Operands are separated by `, `, and mnemonics are in the table's order. A vector of one that may go without braces
//! has none. Every register holds 128 bits: an instruction reads as many as its type has, and extends what it writes as
//! its type says. An `#[unchecked]` instruction is `?` and its mnemonic, with no operands.
//!
//! `listing` parses a line, `instruction` joins it with the table's form, and `semantics` asks the instruction's family
//! for a function from the values read to the values written. [`Block`] does that once, and then runs the functions.
//! [`launch()`] gives them threads to run in.

mod atomic;
mod barrier;
mod block;
mod carry;
mod compare;
mod float;
mod instruction;
mod integer;
mod launch;
mod listing;
mod logic;
mod memory;
mod movement;
mod semantics;
mod special;
mod video;
mod warp;

pub use block::{Block, run};
pub use launch::{Geometry, dynamic_shared, launch, shared};
