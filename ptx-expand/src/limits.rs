//! Limits that turn a runaway block into a quick error. A 4096-bit Montgomery product has about 66,000 instructions.

/// How deep scopes, loops, brackets and operators may nest.
pub const NESTING: usize = 64;
/// How many statements, vector elements and loop rounds a block may unroll to.
pub const UNROLLED: usize = 250_000;
/// How many registers one `t<N>` may declare.
pub const REGISTER_ARRAY: usize = 65_536;
/// How many labels and branches a block may unroll to.
pub const BRANCHES: usize = 4_096;
