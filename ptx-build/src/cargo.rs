//! Having cargo compile the kernel crate, in its own workspace, to an rlib of LLVM bitcode.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use cargo_metadata::{Artifact, Message, MetadataCommand, TargetKind};
use ptx_isa::{Target, marker};

use crate::build::Build;
use crate::error::{Error, Result};
use crate::inputs::Inputs;
use crate::toolchain::TRIPLE;
use crate::{files, tools};

/// The starts of the variables by which an outer cargo describes its own build, which is not ours.
const OUTER_VARIABLES: [&str; 11] = [
    "CARGO_BIN_",
    "CARGO_CFG_",
    "CARGO_FEATURE_",
    "CARGO_MANIFEST_",
    "CARGO_PKG_",
    "CARGO_PRIMARY_PACKAGE",
    "CARGO_PROFILE_",
    "CLIPPY_ARGS",
    "DEP_",
    "OUT_DIR",
    "RUSTC_WORKSPACE_WRAPPER",
];

/// The settings of a profile that change what the code means, and so are not left behind with those variables.
const KEPT_VARIABLES: [&str; 2] = ["CARGO_PROFILE_RELEASE_DEBUG_ASSERTIONS", "CARGO_PROFILE_RELEASE_OVERFLOW_CHECKS"];

/// The package to build.
pub(crate) struct KernelCrate {
    pub name: String,
    pub folder: PathBuf,
    /// Never the workspace's own, which an outer cargo has locked while a build script runs.
    pub target_dir: PathBuf,
    pub manifest: PathBuf,
    pub workspace: PathBuf,
    /// The root of its library.
    pub source: PathBuf,
}

/// A compiled kernel crate.
pub(crate) struct Library {
    /// The rlib, and then its metadata. The next build in the target folder may replace them.
    pub files: Vec<PathBuf>,
    /// Where its dependencies are, for the GPU and for the host.
    pub search_paths: BTreeSet<PathBuf>,
    /// Cargo's and rustc's warnings, unless they were shown.
    pub diagnostics: String,
    pub inputs: Inputs,
}

impl KernelCrate {
    pub fn locate(build: &Build) -> Result<Self> {
        let path = std::path::absolute(&build.path).map_err(Error::io("find", &build.path))?;
        let manifest = if path.is_dir() { path.join("Cargo.toml") } else { path };
        let Some(folder) = manifest.parent().filter(|_| manifest.is_file()) else {
            return Err(Error::new(format!("there is no kernel crate: `{}` doesn't exist", manifest.display())));
        };
        let mut command = MetadataCommand::new().manifest_path(&manifest).current_dir(folder).no_deps().cargo_command();
        let printed = tools::run(&mut command, &format!("cargo can't read `{}`", manifest.display()))?;
        let metadata = MetadataCommand::parse(printed.stdout).map_err(|error| Error::new(error.to_string()))?;

        let chosen = match &build.package {
            Some(name) => metadata.packages.iter().filter(|package| package.name == name.as_str()).collect(),
            None => metadata.workspace_default_packages(),
        };
        let [package] = chosen[..] else {
            let names: Vec<_> = metadata.packages.iter().map(|package| format!("`{}`", package.name)).collect();
            return Err(Error::new(format!("say which package holds the kernels: one of {}", names.join(", "))));
        };
        let is_library = |kind: &TargetKind| {
            use TargetKind::{CDyLib, DyLib, Lib, RLib, StaticLib};
            matches!(kind, Lib | RLib | DyLib | CDyLib | StaticLib)
        };
        let Some(library) = package.targets.iter().find(|target| target.kind.iter().any(is_library)) else {
            return Err(Error::new(format!(
                "`{}` has no library; kernels go in a `#![no_std]` src/lib.rs",
                package.name
            )));
        };
        let target_dir = build.target_dir.clone().unwrap_or_else(|| metadata.target_directory.join("ptx").into());
        Ok(Self {
            name: package.name.to_string(),
            folder: folder.to_owned(),
            target_dir: std::path::absolute(&target_dir).map_err(Error::io("find", &target_dir))?,
            manifest: package.manifest_path.clone().into(),
            source: library.src_path.clone().into(),
            workspace: metadata.workspace_root.clone().into(),
        })
    }

    /// `cargo <subcommand>` on the package, for the GPU.
    pub fn cargo(&self, subcommand: &str, build: &Build) -> Command {
        let mut command = Command::new(tools::rust_tool("CARGO", "cargo"));
        command.current_dir(&self.folder).args([subcommand, "--target", TRIPLE, "--manifest-path"]).arg(&self.manifest);
        command.args(build.features.iter().map(|feature| format!("--features={feature}")));
        command.args((!build.default_features).then_some("--no-default-features"));
        command.args(build.offline.then_some("--offline")).args(build.locked.then_some("--locked"));
        if build.progress.is_shown() {
            command.stderr(Stdio::inherit());
        } else {
            command.args(["--quiet", "--color=never"]);
        }
        for (name, _) in env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_outer)) {
            command.env_remove(name);
        }
        command
    }

    /// The same for a subcommand that compiles the library.
    ///
    /// The flags reach only the GPU's crates, and cargo hashes them into file names. So builds for several targets
    /// sit side by side, and share the procedural macros.
    pub fn compiler(&self, subcommand: &str, build: &Build, target: Target, flags: &[String]) -> Command {
        let mut command = self.cargo(subcommand, build);
        command.args(["--lib", "--release", "--target-dir"]).arg(&self.target_dir);
        command.env("CARGO_BUILD_BUILD_DIR", &self.target_dir).env("CARGO_INCREMENTAL", "0");
        command.env("CARGO_PROFILE_RELEASE_LTO", "false").env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "3");
        command.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f")).env(marker::TARGET_VARIABLE, target.to_string());
        // Only rustc is to take unstable features. Cargo would act on `[unstable] build-std`, and bring a second `core`.
        command.env_remove("RUSTC_BOOTSTRAP").args(["--config", "env.RUSTC_BOOTSTRAP='1'"]);
        if asks_for_build_std(&self.folder) {
            // A nightly cargo has no setting that takes it back. This variable is private, so only these builds use it.
            command.env("__CARGO_TEST_CHANNEL_OVERRIDE_DO_NOT_USE_THIS", "stable");
        }
        command
    }

    /// Runs `command`, which is the [`compiler`](Self::compiler) for `cargo rustc`.
    pub fn compile(&self, mut command: Command, target: Target) -> Result<Library> {
        command.args(["--crate-type=rlib", "--message-format=json-render-diagnostics"]);
        // Cargo would take crates of one name from two workspaces for the same, and our target folder is shared.
        command.args(["--", &format!("-Cmetadata={}", files::fingerprint(&self.manifest))]);
        let failure = format!("`{}` doesn't compile for {target}", self.name);
        let printed = tools::run(&mut command, &failure).map_err(|error| explain(error, &failure))?;

        let (mut artifacts, mut scripts) = (Vec::new(), Vec::new());
        for message in Message::parse_stream(printed.stdout.as_bytes()).flatten() {
            match message {
                Message::CompilerArtifact(artifact) => artifacts.push(artifact),
                Message::BuildScriptExecuted(script) => scripts.push(script),
                _ => {}
            }
        }
        artifacts.iter().try_for_each(check_runtime_version)?;
        let library = artifacts.iter().rfind(|artifact| artifact.manifest_path == self.manifest);
        let Some((library, rlib)) = library.and_then(|library| Some((library, file(library, "rlib")?))) else {
            return Err(Error::new(format!("cargo built no library for `{}`", self.name)));
        };

        let mut inputs = Inputs::default();
        artifacts.iter().for_each(|artifact| inputs.add_crate(artifact, &self.workspace));
        for script in &scripts {
            let program = artifacts.iter().find(|artifact| artifact.package_id == script.package_id);
            program.into_iter().for_each(|program| inputs.add_script(script, program));
        }
        inputs.files.extend(["Cargo.toml", "Cargo.lock"].map(|name| self.workspace.join(name)));
        inputs.files.extend(cargo_config2::Walk::new(&self.folder));
        inputs.variables.extend(KEPT_VARIABLES.map(String::from));
        // Generated files follow from the others, and a missing file would count as always changed.
        inputs.files.retain(|file| file.exists() && !file.starts_with(&self.target_dir));

        let products = artifacts.iter().filter(|it| !it.target.is_custom_build()).flat_map(|it| &it.filenames);
        Ok(Library {
            files: [Some(rlib), file(library, "rmeta")].into_iter().flatten().map(PathBuf::from).collect(),
            search_paths: products.filter_map(|product| Some(product.parent()?.into())).collect(),
            diagnostics: printed.stderr,
            inputs,
        })
    }
}

fn asks_for_build_std(folder: &Path) -> bool {
    let sets_it = |line: &str| line.split('#').next().is_some_and(|setting| setting.contains("build-std"));
    let mut configurations = cargo_config2::Walk::new(folder).filter_map(|file| fs::read_to_string(file).ok());
    env::var_os("CARGO_UNSTABLE_BUILD_STD").is_some() || configurations.any(|text| text.lines().any(sets_it))
}

/// Whether an outer cargo sets `variable` to describe its own build.
pub(crate) fn is_outer(variable: &str) -> bool {
    OUTER_VARIABLES.iter().any(|start| variable.starts_with(start)) && !KEPT_VARIABLES.contains(&variable)
}

pub(crate) fn file<'a>(artifact: &'a Artifact, extension: &str) -> Option<&'a Path> {
    artifact.filenames.iter().find(|file| file.extension() == Some(extension)).map(|file| file.as_std_path())
}

/// ptx-runtime's macros leave markers that only ptx-build of the same minor version reads.
fn check_runtime_version(artifact: &Artifact) -> Result<()> {
    const OURS: &str = env!("CARGO_PKG_VERSION");
    let theirs = artifact.package_id.repr.rsplit(['#', '@']).next().unwrap_or_default();
    if artifact.target.name != "ptx_runtime" || theirs.split('.').take(2).eq(OURS.split('.').take(2)) {
        return Ok(());
    }
    Err(Error::new(format!(
        "ptx-build {OURS} can't build kernels that use ptx-runtime {theirs}; update the older of the two"
    )))
}

/// Adds what to do, where the tool's own advice is missing or wrong for a kernel.
fn explain(error: Error, failure: &str) -> Error {
    let advice = if error.diagnostics().contains("can't find crate for `std`") {
        "a GPU has only `core` and `alloc`, so the crate and all its dependencies must be `#![no_std]`"
    } else if error.diagnostics().contains("offline") && !error.diagnostics().contains("could not compile") {
        "this build may not download; run `cargo fetch` in the kernel crate first"
    } else {
        return error;
    };
    Error::new(format!("{failure}: {advice}")).with_diagnostics(error.diagnostics())
}
