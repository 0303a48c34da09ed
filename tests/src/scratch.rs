//! Building kernel crates, from the checkout or from source text.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs};

use ptx_build::Build;

use crate::Module;

/// The root of the checkout.
pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("this package is in the workspace")
}

/// The target folder of all kernel builds. Build scripts use the same one, so the macro is compiled for it once.
pub fn target_dir() -> PathBuf {
    workspace().join(env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into())).join("ptx")
}

/// A build of the crate at `path`, which is absolute or from the root of the checkout.
pub fn build(path: impl AsRef<Path>, arch: &str) -> Build {
    Build::new(workspace().join(path), arch).target_dir(target_dir()).offline(true)
}

/// A kernel crate made from source text. It stays in the target folder, so an unchanged one is not built again.
#[derive(Debug)]
pub struct Scratch {
    folder: PathBuf,
}

impl Scratch {
    /// A crate that depends on ptx-runtime, with `#![no_std]` and then `source` on the first line of its `src/lib.rs`.
    /// No two tests may use one `name`.
    pub fn new(name: &str, source: &str) -> Self {
        let runtime = workspace().join("ptx-runtime");
        Self::with_manifest(name, source, &format!("edition = '2024'\n[dependencies]\nptx-runtime.path = {runtime:?}"))
    }

    /// The same, with no dependency or edition of its own: `manifest` goes on from the middle of `[package]`.
    pub fn with_manifest(name: &str, source: &str, manifest: &str) -> Self {
        let scratch = Self { folder: target_dir().join("scratch").join(name) };
        scratch.write("Cargo.toml", &format!("[workspace]\n[package]\nname = '{name}'\n{manifest}\n"));
        scratch.write("src/lib.rs", &format!("#![no_std] {source}"));
        // With the checkout's versions, cargo needs no network and finds the dependencies compiled.
        fs::copy(workspace().join("Cargo.lock"), scratch.folder.join("Cargo.lock")).expect("the lock file is copied");
        scratch
    }

    /// The crate's folder.
    pub fn path(&self) -> &Path {
        &self.folder
    }

    /// Writes a file in the crate, unless it is already so.
    pub fn write(&self, file: &str, text: &str) {
        let path = self.folder.join(file);
        if !fs::read_to_string(&path).is_ok_and(|old| old == text) {
            fs::create_dir_all(path.parent().expect("a file is in a folder")).expect("the folder is made");
            fs::write(path, text).expect("the file is written");
        }
    }

    /// A build of the crate, to give more options.
    pub fn build(&self, arch: &str) -> Build {
        build(&self.folder, arch)
    }

    /// The crate's PTX. It must build.
    #[track_caller]
    pub fn module(&self, arch: &str) -> Module {
        Module::build(&self.build(arch))
    }

    /// Compiles the crate with rustc alone, as another back end would see it: without ptx-build's `cfg`s and its stage.
    /// It leaves `kernel.ll` and `kernel.ptx` in the crate's folder.
    pub fn compile_without_ptx_build(&self) -> Output {
        let mut flags = self.build("sm_75").rustc_flags().unwrap();
        flags.retain(|flag| !flag.starts_with("--cfg=ptx_") && flag != "-Cno-prepopulate-passes");
        flags.push("-Cdebuginfo=none".into());
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(self.path()).args(["rustc", "--offline", "--release", "--target=nvptx64-nvidia-cuda"]);
        cargo.args(["--config", "env.RUSTC_BOOTSTRAP='1'", "--target-dir"]).arg(target_dir());
        cargo
            .args(["--", "--emit=llvm-ir=kernel.ll,asm=kernel.ptx"])
            .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
        // As ptx-build has them, so that the macro isn't compiled again.
        cargo.env("CARGO_INCREMENTAL", "0").env("CARGO_PROFILE_RELEASE_LTO", "false").output().unwrap()
    }

    /// Why the crate doesn't build, with the compiler's errors. It must fail.
    #[track_caller]
    pub fn errors(&self, arch: &str) -> String {
        match self.build(arch).run() {
            Ok(_) => panic!("{} builds for {arch}, but should not", self.folder.display()),
            Err(error) => error.to_string(),
        }
    }
}
