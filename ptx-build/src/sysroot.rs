//! The private sysroot that gives rustc `core` and `alloc` for the GPU. It is built once, into the cache.

use std::fs;
use std::path::{Path, PathBuf};

use crate::build::Progress;
use crate::error::Result;
use crate::flags::{self, Panics};
use crate::toolchain::{TRIPLE, Toolchain};
use crate::{files, tools};

/// Each crate, its root in the library's source, and the `cfg`s that its manifest and build script would set.
const CRATES: [(&str, &str, &[&str]); 3] = [
    ("core", "core/src/lib.rs", &[]),
    (
        "compiler_builtins",
        "compiler-builtins/compiler-builtins/src/lib.rs",
        &[r#"feature="compiler-builtins""#, r#"feature="unmangled-names""#, "optimizations_enabled"],
    ),
    ("alloc", "alloc/src/lib.rs", &[]),
];

/// The sysroot, which is built if it is not cached.
///
/// Each one that is built has a path of its own. Cargo sees the path among the flags, and so never keeps a crate that
/// was compiled against a sysroot which has since been deleted.
pub(crate) fn find(toolchain: &Toolchain, panics: Panics, progress: Progress) -> Result<PathBuf> {
    let key = files::fingerprint((&toolchain.version, &toolchain.library_source, flags::common(panics), CRATES));
    let folder = tools::cache_dir()?.join("core").join(key);
    let (builds, pointer) = (folder.join("builds"), folder.join("finished"));
    let finished = || Some(builds.join(fs::read_to_string(&pointer).ok()?)).filter(|sysroot| sysroot.exists());
    if let Some(sysroot) = finished() {
        return Ok(sysroot);
    }
    let _lock = files::lock(&folder, || progress.report("Blocking", "waiting for another build of `core`"))?;
    if let Some(sysroot) = finished() {
        return Ok(sysroot);
    }
    progress.report("Compiling", &format!("`core` for the GPU, once for {}", toolchain.version));
    // What an interrupted build left.
    fs::remove_dir_all(&builds).ok();
    let draft = files::scratch_dir(&builds)?;
    build(toolchain, draft.path(), panics)?;
    let sysroot = draft.keep();
    files::replace(&pointer, sysroot.file_name().unwrap_or_default().as_encoded_bytes())?;
    Ok(sysroot)
}

fn build(toolchain: &Toolchain, sysroot: &Path, panics: Panics) -> Result<()> {
    let libraries = sysroot.join("lib/rustlib").join(TRIPLE).join("lib");
    files::create_dir(&libraries)?;
    for (name, root, cfgs) in CRATES {
        let mut command = toolchain.rustc();
        command.arg(toolchain.library_source.join(root)).args(["--crate-type=rlib", "--crate-name", name]);
        command.args(flags::common(panics)).args(cfgs.iter().map(|cfg| format!("--cfg={cfg}")));
        command.arg("-Zforce-unstable-if-unmarked").arg("--sysroot").arg(sysroot).arg("--out-dir").arg(&libraries);
        tools::run(&mut command, &format!("`{name}` doesn't compile for the GPU with {}", toolchain.version))?;
    }
    Ok(())
}
