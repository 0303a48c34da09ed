//! The installed Rust toolchain: its rustc, the source of its `core`, and its LLVM.

use std::env::consts::DLL_EXTENSION;
use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use ptx_isa::Target;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::tools;

pub(crate) const TRIPLE: &str = "nvptx64-nvidia-cuda";

pub(crate) struct Toolchain {
    rustc: PathBuf,
    /// rustup picks the toolchain by folder, so rustc runs where cargo does.
    folder: PathBuf,
    /// Such as `rustc 1.95.0 (59807616e 2026-04-14)`.
    pub version: String,
    /// The triple of the machine that it runs on.
    pub host: String,
    /// The folder that holds the source of `core` and `alloc`.
    pub library_source: PathBuf,
    pub llvm: Llvm,
    known_cpus: String,
}

/// The LLVM library that rustc itself uses, and so the only one sure to read its bitcode.
#[derive(Clone, Hash, Serialize, Deserialize)]
pub(crate) struct Llvm {
    /// A path, or a name for the system to find.
    pub library: PathBuf,
    pub major: u32,
}

impl Toolchain {
    pub fn find(folder: &Path) -> Result<Self> {
        let rustc = tools::rust_tool("RUSTC", "rustc");
        let ask = |arguments: &[&str]| {
            tools::run(Command::new(&rustc).current_dir(folder).args(arguments), "rustc doesn't work")
                .map(|printed| printed.stdout)
        };
        let about = ask(&["--version", "--verbose"])?;
        let field = |name: &str| about.lines().find_map(|line| line.strip_prefix(name)).unwrap_or_default().trim();
        let answers = ask(&["--print=sysroot", "--print=target-cpus", "--target", TRIPLE])?;
        let (installed, known_cpus) = answers.split_once('\n').unwrap_or_default();
        Ok(Self {
            version: field("").to_owned(),
            host: field("host:").to_owned(),
            library_source: find_library_source(installed.as_ref(), field("release:"))?,
            llvm: Llvm::find(installed.as_ref(), field("LLVM version:")),
            known_cpus: known_cpus.to_owned(),
            folder: folder.to_owned(),
            rustc,
        })
    }

    /// A command that compiles one of our own crates for the GPU.
    pub fn rustc(&self) -> Command {
        let mut command = self.host_rustc();
        command.env("RUSTC_BOOTSTRAP", "1").args(["--target", TRIPLE]);
        command
    }

    /// A command that compiles for the host.
    pub fn host_rustc(&self) -> Command {
        let mut command = Command::new(&self.rustc);
        command.current_dir(&self.folder).args(["--edition=2024", "--cap-lints=allow"]);
        command
    }

    /// The closest to `target` that LLVM knows. Its code runs on `target`, whose name goes into the PTX afterwards.
    pub fn nearest_cpu(&self, target: Target) -> Target {
        nearest_cpu(target, &self.known_cpus)
    }
}

impl Llvm {
    /// rustup's and conda's toolchains hold the library. A Linux distribution's uses the system's.
    fn find(installed: &Path, version: &str) -> Self {
        let mut numbers = version.split('.').map(|number| number.parse().unwrap_or(0));
        let (major, minor) = (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0));
        let name = format!("libLLVM.{DLL_EXTENSION}.{major}.{minor}");
        let files = fs::read_dir(installed.join("lib")).into_iter().flatten().flatten();
        let is_llvm = |file: &str| file.starts_with(&name) || file == "libLLVM.dylib";
        let held = files.into_iter().find(|file| file.file_name().to_str().is_some_and(is_llvm));
        Self { library: held.map_or_else(|| name.into(), |file| file.path()), major }
    }

    pub fn unusable(&self, cause: impl Display) -> Error {
        Error::new(format!(
            "kernels are finished with rustc's own LLVM {} as a shared library, but `{}` won't do: {cause}\nUse a \
             toolchain for Linux that has one: rustup's, conda-forge's or Debian's. On Windows, use it under WSL.",
            self.major,
            self.library.display()
        ))
    }
}

fn find_library_source(installed: &Path, release: &str) -> Result<PathBuf> {
    let cached = tools::cache_dir()?.join(format!("rust-src-{release}"));
    let candidates = [installed, &cached].map(|root| root.join("lib/rustlib/src/rust/library"));
    candidates.into_iter().find(|source| source.join("core/src/lib.rs").is_file()).ok_or_else(|| {
        let conda = tools::conda_command(&cached, &format!("--no-deps rust-src={release}"));
        Error::new(format!(
            "the source of Rust's `core` is not installed; run `rustup component add rust-src`, or else `{conda}`"
        ))
    })
}

/// The targets whose every feature `target` has, oldest first.
pub(crate) fn implied(target: Target) -> impl DoubleEndedIterator<Item = Target> {
    Target::ALL.into_iter().filter(move |&other| target.implies(other))
}

fn nearest_cpu(target: Target, known_cpus: &str) -> Target {
    let is_known = |cpu: &Target| known_cpus.split_whitespace().any(|known| known == cpu.to_string());
    implied(target).rfind(is_known).unwrap_or(target)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_that_llvm_lacks_falls_back_to_one_it_implies() {
        let nearest = |name: &str| nearest_cpu(name.parse().unwrap(), "sm_80\n sm_90\n sm_90a\n sm_100a").to_string();
        assert_eq!(nearest("sm_90a"), "sm_90a");
        assert_eq!(nearest("sm_88"), "sm_80");
        assert_eq!(nearest("sm_103a"), "sm_90");
    }

    #[test]
    fn missing_source_names_the_commands_that_install_it() {
        let error = find_library_source("no-such-toolchain".as_ref(), "0.0.0").unwrap_err().to_string();
        assert!(error.contains("`rustup component add rust-src`") && error.contains("rust-src=0.0.0"), "{error}");
    }
}
