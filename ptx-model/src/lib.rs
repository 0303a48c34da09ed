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
//! [`decode`] turns an instruction into a typed operation, and [`ops`] says what that does to bits. The simulator is
//! built on those two. The rest runs kernels as native Rust: a [`Block`] interprets a listing, and [`launch()`] gives
//! it threads to run in.

pub mod decode;
pub mod geometry;
pub mod host;
mod native;
pub mod ops;

pub use geometry::Geometry;
pub use native::{Block, dynamic_shared, launch, run, shared};
