//! What the macros and ptx-build tell each other.
//!
//! Rust can't express a PTX version, a kernel's bounds or a shared variable. So the macros leave these markers, and
//! ptx-build acts on them. Most are `extern "C"` functions that nothing defines, whose calls have constant arguments.
//! ptx-runtime spells out those that it calls, since it doesn't depend on this crate.

/// The value of `cfg(ptx_build)`. It changes when the markers do.
pub const BUILD_VERSION: u32 = 2;

/// The environment variable in which ptx-build names the target, such as `sm_90a`, for the macros.
pub const TARGET_VARIABLE: &str = "PTX_TARGET";

/// Starts a line `… 7.8 movmatrix.sync.aligned.m8n8.trans.b16` in an `asm!`: the version that this instruction needs.
pub const NEEDS_VERSION: &str = "// ptx!: needs version ";

/// Stands for the version of an `#[unchecked]` instruction: the newest that the assembler takes.
pub const NEWEST_VERSION: &str = "newest";

/// `(name, path)`, as C strings: the caller is the launcher of a kernel, whose last call is of the user's function.
pub const KERNEL: &str = "__ptx_kernel";

/// `(name, x, y, z)`, in a launcher: the kernel has this attribute of LLVM's, whose value is the numbers that are not 0.
pub const KERNEL_ATTRIBUTE: &str = "__ptx_attribute";

/// `(size, alignment, type_name)`: the caller gives a launcher its next parameter, whose type has this size
/// and alignment, and the name that this function returns.
pub const PARAMETER: &str = "__ptx_parameter";

/// `()`: the caller is given the address of a kernel's parameter, which is never changed.
pub const UNCHANGED: &str = "__ptx_unchanged";

/// Starts the section of a `#[constant]` static, and is followed by the name that the host knows it by.
pub const CONSTANT_SECTION: &str = ".ptx.constant.";

/// Follows the symbol of a `#[constant]` static, to make the name of the declaration through which it is read.
pub const CONSTANT_READER: &str = ".reader";

/// `(site, size, alignment) -> u32`: the address of the shared variable that the number `site` stands for.
pub const SHARED: &str = "__ptx_shared";

/// `(alignment) -> u32`: the address of the dynamic shared memory.
pub const DYNAMIC_SHARED: &str = "__ptx_dynamic_shared";

/// `(u32) -> pointer`: the generic pointer for a shared address.
pub const SHARED_TO_GENERIC: &str = "__ptx_shared_to_generic";
