//! The line of code that was inlined from a library.
//!
//! The back end gives each instruction one line, and doesn't say what that was inlined into. The line of a wrapper or of
//! `ptr::read` tells nothing, in a profiler or in a report of a race, so the line that called it is given instead.

use std::path::Path;

use crate::llvm::Module;

pub(super) fn name_the_callers(module: &Module) {
    module.instructions().into_iter().for_each(|instruction| instruction.move_to_file(|path| !is_library(path)));
}

/// Whether a file is part of Rust's own library, of ptx-runtime or of cuda_std.
fn is_library(path: &Path) -> bool {
    let folders: Vec<_> = path.iter().map(|folder| folder.to_string_lossy()).collect();
    folders.windows(3).any(|folders| {
        // A registry's folder has the version after the name.
        let package = folders[1].trim_end_matches(|c: char| c.is_ascii_digit() || matches!(c, '.' | '-'));
        folders[2] == "src"
            && (folders[0] == "library" && matches!(package, "core" | "alloc")
                || matches!(package, "ptx-runtime" | "cuda_std"))
    })
}
