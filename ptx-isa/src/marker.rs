//! What the macros and ptx-build tell each other.
//!
//! rustc can't express a PTX version, launch bounds or a shared variable. So the macros leave these markers in the
//! PTX, and ptx-build acts on them. Only code that reaches the output leaves a marker.

/// The environment variable in which ptx-build names the target, such as `sm_90a`, for the macros.
pub const TARGET_VARIABLE: &str = "PTX_TARGET";

/// Starts a line `… 7.8 movmatrix.sync.aligned.m8n8.trans.b16`: the version that this instruction needs.
pub const NEEDS_VERSION: &str = "// ptx!: needs version ";

/// Stands for the version of an `#[unchecked]` instruction: the newest that the assembler takes.
pub const NEWEST_VERSION: &str = "newest";

/// Starts a line `… .maxntid 384`: a directive that belongs on the `.entry` whose body holds the line.
pub const ENTRY_DIRECTIVE: &str = "// ptx!: entry directive ";

/// Starts a line `… .shared .align 4 .b8 name[1024];`: a declaration that belongs at module scope, once.
pub const MODULE_DECLARATION: &str = "// ptx!: declare ";
