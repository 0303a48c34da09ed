//! Having rustc gather the bitcode of a kernel crate and of all that it uses, as a static library.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::cargo::Library;
use crate::error::{Error, Result};
use crate::toolchain::Toolchain;
use crate::{files, tools};

/// The crate that is linked, with its root first.
const ROOT_CRATE: [(&str, &str); 5] = [
    ("root.rs", include_str!("gpu/root.rs")),
    ("allocator.rs", include_str!("gpu/allocator.rs")),
    ("compare.rs", include_str!("gpu/compare.rs")),
    ("exp.rs", include_str!("gpu/exp.rs")),
    ("panic.rs", include_str!("gpu/panic.rs")),
];

/// Makes the archive in `folder`. It gives none if some crate has a panic handler, unless `accepts_handler`.
pub(crate) fn archive(
    toolchain: &Toolchain,
    library: &Library,
    flags: &[String],
    accepts_handler: bool,
    folder: &Path,
) -> Result<Option<PathBuf>> {
    for (name, source) in ROOT_CRATE {
        files::replace(&folder.join(name), source)?;
    }
    let archive = folder.join("kernels.a");
    let joined = |key: &str, path: &Path| OsString::from_iter([key.as_ref(), path.as_os_str()]);
    // Only rustc knows whether some crate has a panic handler, or needs an allocator and has none.
    let (mut panic_handler, mut allocator) = (true, false);
    loop {
        let mut command = toolchain.rustc();
        command.arg(folder.join(ROOT_CRATE[0].0)).args(["--crate-type=staticlib", "--crate-name=ptx_build", "-o"]);
        command.arg(&archive).args(flags).args(library.files.iter().map(|file| joined("--extern=kernels=", file)));
        command.args(library.search_paths.iter().map(|path| joined("-Ldependency=", path)));
        command.args(panic_handler.then_some("--cfg=panic_handler")).args(allocator.then_some("--cfg=allocator"));
        let Err(error) = tools::run(&mut command, "the kernels don't link") else { return Ok(Some(archive)) };
        let says = |error: &Error, words| error.diagnostics().contains(words);
        if panic_handler && says(&error, "duplicate lang item `panic_impl`") {
            if !accepts_handler {
                return Ok(None);
            }
            panic_handler = false;
        } else if !allocator && says(&error, "no global memory allocator found") {
            allocator = true;
        } else {
            return Err(error);
        }
    }
}
