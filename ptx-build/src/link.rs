//! Linking a kernel crate and its dependencies into one PTX module.
//!
//! rustc does it alone, as the link-time optimisation of a static library, so no linker has to be installed.

use std::ffi::OsString;
use std::path::Path;

use crate::build::Progress;
use crate::cargo::Library;
use crate::error::Error;
use crate::rustc::Rustc;
use crate::{files, module, tools};

const SHIM: &str = include_str!("shim.rs");

/// What the shim can define. It does so only on demand, because an exported function stays in the PTX even if unused.
const SHIM_FUNCTIONS: [&str; 2] = ["memcmp", "bcmp"];

/// What the CUDA driver defines when it loads a module.
const DRIVER_FUNCTIONS: [&str; 4] = ["vprintf", "malloc", "free", "__assertfail"];

/// How LLVM says that an operation needs a routine of the C library or of compiler-builtins.
const MISSING_ROUTINE: [&str; 4] =
    ["unsupported library call", "Undefined external symbol", "no libcall available", "Cannot select"];

pub(crate) enum LinkError {
    /// The crate has a panic handler, so it must be built for panics to call it.
    OwnPanicHandler,
    Other(Error),
}

impl From<Error> for LinkError {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

/// The PTX as LLVM writes it, kept in `folder` until the library changes.
pub(crate) fn link(
    rustc: &Rustc,
    library: &Library,
    flags: &[String],
    folder: &Path,
    progress: Progress,
) -> Result<String, LinkError> {
    let built = library.rlib.metadata().and_then(|file| file.modified()).map_err(Error::io("read", &library.rlib))?;
    files::remembered(&folder.join("linked"), (built, flags, SHIM), || {
        let mut ptx = link_shim(rustc, library, flags, folder, &[])?;
        let wanted: Vec<_> = module::undefined(&ptx).filter(|name| SHIM_FUNCTIONS.contains(name)).collect();
        if !wanted.is_empty() {
            ptx = link_shim(rustc, library, flags, folder, &wanted)?;
        }
        check_resolved(&ptx)?;
        progress.report("Linked", &format!("{} lines of PTX", ptx.lines().count()));
        Ok(ptx)
    })
}

fn link_shim(
    rustc: &Rustc,
    library: &Library,
    flags: &[String],
    folder: &Path,
    functions: &[&str],
) -> Result<String, LinkError> {
    let scratch = files::scratch_dir(folder)?;
    // The path is hashed into symbol names, so the scratch folder's would make each link differ.
    let source = folder.join("shim.rs");
    files::replace(&source, SHIM)?;
    let joined = |key: &str, path: &Path| OsString::from_iter([key.as_ref(), path.as_os_str()]);

    let mut command = rustc.command();
    // Without `link`, rustc skips link-time optimisation.
    command.arg(source).args(flags).args(["--crate-type=staticlib", "-Clto=fat", "--emit=asm,link"]);
    command.arg("--out-dir").arg(scratch.path()).arg("--extern").arg(joined("kernels=", &library.rlib));
    command.args(library.search_paths.iter().map(|path| joined("-Ldependency=", path)));
    command.args(functions.iter().map(|name| format!("--cfg={name}")));
    match tools::run(&mut command, "the kernels don't link") {
        Ok(_) => Ok(files::read(&scratch.path().join("shim.s"))?),
        Err(error) if error.diagnostics().contains("duplicate lang item `panic_impl`") => {
            Err(LinkError::OwnPanicHandler)
        }
        Err(error) if MISSING_ROUTINE.iter().any(|words| error.diagnostics().contains(words)) => {
            let message = "a kernel uses an operation that a GPU has no instruction for, such as a cast between a \
                           128-bit integer and a float, or `sin` or `exp`; write it with `ptx!` (`sin.approx.f32`, \
                           `ex2.approx.f32`), with narrower integers, or with the `libm` crate";
            Err(Error::new(message).with_diagnostics(error.diagnostics()).into())
        }
        Err(error) => Err(error.into()),
    }
}

/// Refuses symbols that nothing defines. ptxas names only the first function, and gives a variable zeroed memory.
fn check_resolved(ptx: &str) -> Result<(), Error> {
    let functions = module::functions(ptx);
    let describe = |symbol: &str| {
        let users = functions.iter().filter(|function| module::words(function.body).any(|word| word == symbol));
        let users: Vec<_> = users.map(|function| format!("`{:#}`", rustc_demangle::demangle(function.name))).collect();
        let users = if users.is_empty() { "a static".to_owned() } else { users.join(", ") };
        format!("`{symbol}` is used by {users}, but nothing defines it")
    };
    let missing: Vec<_> =
        module::undefined(ptx).filter(|name| !DRIVER_FUNCTIONS.contains(name)).map(describe).collect();
    if missing.is_empty() {
        return Ok(());
    }
    Err(Error::new(format!(
        "{}\nA kernel is linked with Rust crates only, not with C libraries or libdevice. Define what is missing in \
         Rust, with `#[unsafe(no_mangle)]`.",
        missing.join("\n")
    )))
}
