//! The installed rustc, the flags that kernels need from it, and the private sysroot that gives it `core`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use ptx_isa::Target;

use crate::build::Progress;
use crate::error::{Error, Result};
use crate::{files, tools};

pub(crate) const TRIPLE: &str = "nvptx64-nvidia-cuda";

/// These come after a profile's own flags on rustc's command line, and so win over them.
const CODEGEN_FLAGS: [&str; 7] = [
    // Lower levels leave huge PTX, and make ptxas serialise wgmma.
    "-Copt-level=3",
    "-Cdebug-assertions=off",
    "-Coverflow-checks=off",
    "-Ccodegen-units=1",
    "-Zunstable-options",
    // rustc knows nothing of convergence. Without these two, it and LLVM copy a call that holds a barrier into both
    // arms of a divergent branch, which hangs the GPU.
    "-Zmir-enable-passes=-JumpThreading",
    "-Cllvm-args=-force-attribute=convergent",
];

/// What a panic does. `core` and every crate must agree on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Panics {
    /// It traps on the spot. With a handler, any bounds check would cost its kernel a call and a stack frame.
    Trap,
    /// It calls the crate's own `#[panic_handler]`.
    CallHandler,
}

impl Panics {
    fn flags(self) -> impl Iterator<Item = &'static str> {
        CODEGEN_FLAGS.into_iter().chain([match self {
            Self::Trap => "-Cpanic=immediate-abort",
            Self::CallHandler => "-Cpanic=abort",
        }])
    }
}

pub(crate) struct Rustc {
    program: PathBuf,
    /// rustup picks the toolchain by folder, so rustc runs where cargo does.
    folder: PathBuf,
    version: String,
    core_source: PathBuf,
    known_cpus: String,
}

impl Rustc {
    pub fn find(folder: &Path) -> Result<Self> {
        let program = tools::rust_tool("RUSTC", "rustc");
        let ask = |arguments: &[&str]| {
            tools::run(Command::new(&program).current_dir(folder).args(arguments), "rustc doesn't work")
                .map(|printed| printed.stdout)
        };
        let version = ask(&["--version"])?.trim().to_owned();
        let answers = ask(&["--print=sysroot", "--print=target-cpus", "--target", TRIPLE])?;
        let (installed, known_cpus) = answers.split_once('\n').unwrap_or_default();
        let core_source = find_core_source(installed.as_ref(), version.split(' ').nth(1).unwrap_or_default())?;
        Ok(Self { program, folder: folder.to_owned(), version, core_source, known_cpus: known_cpus.to_owned() })
    }

    /// A command that compiles for the GPU.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.current_dir(&self.folder).env("RUSTC_BOOTSTRAP", "1");
        command.args(["--target", TRIPLE, "--edition=2024", "--cap-lints=allow"]);
        command
    }

    /// The flags for every crate of a kernel. Builds `core` if it is not cached.
    pub fn flags(&self, target: Target, panics: Panics, line_info: bool, progress: Progress) -> Result<Vec<String>> {
        let mut flags: Vec<String> = panics.flags().map(String::from).collect();
        flags.push(format!("--sysroot={}", self.sysroot(panics, progress)?.display()));
        flags.push(format!("-Ctarget-cpu={}", nearest_cpu(target, &self.known_cpus)));
        // ptxas refuses the sections that any fuller debug information has.
        flags.push(format!("-Cdebuginfo={}", if line_info { "line-directives-only" } else { "none" }));
        let quoted = |target: Target| format!("\"{}\"", target.short_name());
        flags.push(format!("--check-cfg=cfg(ptx_sm,values({}))", Target::ALL.map(quoted).join(",")));
        flags.extend(implied(target).map(|implied| format!("--cfg=ptx_sm={}", quoted(implied))));
        Ok(flags)
    }

    fn sysroot(&self, panics: Panics, progress: Progress) -> Result<PathBuf> {
        let key = files::fingerprint((&self.version, &self.core_source, panics.flags().collect::<Vec<_>>()));
        let folder = tools::cache_dir()?.join("core").join(key);
        let sysroot = folder.join("sysroot");
        if sysroot.exists() {
            return Ok(sysroot);
        }
        let _lock = files::lock(&folder, || progress.report("Blocking", "waiting for another build of `core`"))?;
        if !sysroot.exists() {
            progress.report("Compiling", &format!("`core` for the GPU, once for {}", self.version));
            // What an interrupted build left. Its rustc may still be writing there, so each draft has a new name.
            let drafts = folder.join("drafts");
            fs::remove_dir_all(&drafts).ok();
            let draft = files::scratch_dir(&drafts)?;
            self.build_sysroot(draft.path(), panics)?;
            fs::rename(draft.path(), &sysroot).map_err(Error::io("create", &sysroot))?;
        }
        Ok(sysroot)
    }

    fn build_sysroot(&self, sysroot: &Path, panics: Panics) -> Result<()> {
        let libraries = sysroot.join("lib/rustlib").join(TRIPLE).join("lib");
        files::create_dir(&libraries)?;
        // rustc insists on this crate, though none of its code would reach the PTX.
        let builtins = sysroot.join("compiler_builtins.rs");
        files::write(&builtins, "#![feature(compiler_builtins)]\n#![compiler_builtins]\n#![no_std]\n")?;
        for (name, source) in [("core", &self.core_source), ("compiler_builtins", &builtins)] {
            let mut command = self.command();
            command.arg(source).args(["--crate-type=rlib", "--crate-name", name, "-Zforce-unstable-if-unmarked"]);
            command.args(panics.flags()).arg("--sysroot").arg(sysroot).arg("--out-dir").arg(&libraries);
            tools::run(&mut command, &format!("`{name}` doesn't compile for the GPU with {}", self.version))?;
        }
        Ok(())
    }
}

fn find_core_source(installed: &Path, release: &str) -> Result<PathBuf> {
    let cached = tools::cache_dir()?.join(format!("rust-src-{release}"));
    let candidates = [installed, &cached].map(|root| root.join("lib/rustlib/src/rust/library/core/src/lib.rs"));
    candidates.into_iter().find(|source| source.is_file()).ok_or_else(|| {
        let conda = tools::conda_command(&cached, &format!("--no-deps rust-src={release}"));
        Error::new(format!(
            "the source of Rust's `core` is not installed; run `rustup component add rust-src`, or else `{conda}`"
        ))
    })
}

fn implied(target: Target) -> impl DoubleEndedIterator<Item = Target> {
    Target::ALL.into_iter().filter(move |&other| target.implies(other))
}

/// The closest to `target` that LLVM knows. Its code runs on `target`, whose name goes into the PTX afterwards.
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
        let error = find_core_source("no-such-toolchain".as_ref(), "0.0.0").unwrap_err().to_string();
        assert!(error.contains("`rustup component add rust-src`") && error.contains("rust-src=0.0.0"), "{error}");
    }
}
