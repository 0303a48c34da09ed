//! Limits that turn a runaway block into a quick error. A 4096-bit Montgomery product has about 66,000 instructions.

/// How deep scopes, loops and brackets may nest.
pub const NESTING: usize = 64;
/// How many statements, vector elements and loop rounds a block may unroll to.
pub const UNROLLED: usize = 250_000;
/// How many registers one `t<N>` may declare.
pub const REGISTER_ARRAY: usize = 65_536;
/// How many labels and branches a block may unroll to.
pub const BRANCHES: usize = 4_096;
/// How many tokens a Rust expression may have, along any one way into its groups and lists.
pub const EXPRESSION: usize = 256;
/// How many different Rust operands and constants a block may have. rustc's time grows with the square of it.
pub const OPERANDS: usize = 2_048;
