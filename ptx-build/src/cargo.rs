//! Having cargo compile the kernel crate, in its own workspace, to an rlib of LLVM bitcode.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use cargo_metadata::{Artifact, Message, MetadataCommand, TargetKind};
use ptx_isa::{Target, marker};

use crate::build::Build;
use crate::error::{Error, Result};
use crate::rustc::TRIPLE;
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

/// The package to build.
pub(crate) struct KernelCrate {
    pub name: String,
    pub folder: PathBuf,
    /// Never the workspace's own, which an outer cargo has locked while a build script runs.
    pub target_dir: PathBuf,
    manifest: PathBuf,
    workspace: PathBuf,
}

/// A compiled kernel crate.
pub(crate) struct Library {
    /// Its name is particular to the target, features and flags.
    pub rlib: PathBuf,
    /// Where its dependencies are: those for the GPU, and procedural macros.
    pub search_paths: [PathBuf; 2],
    /// Cargo's and rustc's warnings, unless they were shown.
    pub diagnostics: String,
    pub inputs: Inputs,
}

/// What the user might change that would change the PTX.
#[derive(Debug, Default)]
pub(crate) struct Inputs {
    pub files: BTreeSet<PathBuf>,
    pub variables: BTreeSet<String>,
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
        if !package.targets.iter().flat_map(|target| &target.kind).any(is_library) {
            return Err(Error::new(format!(
                "`{}` has no library; kernels go in a `#![no_std]` src/lib.rs",
                package.name
            )));
        }
        let target_dir = build.target_dir.clone().unwrap_or_else(|| metadata.target_directory.join("ptx").into());
        Ok(Self {
            name: package.name.to_string(),
            folder: folder.to_owned(),
            target_dir: std::path::absolute(&target_dir).map_err(Error::io("find", &target_dir))?,
            manifest: package.manifest_path.clone().into(),
            workspace: metadata.workspace_root.clone().into(),
        })
    }

    /// `cargo <subcommand>` on the library, for the GPU.
    ///
    /// The flags reach only the GPU's crates, and cargo hashes them into file names. So builds for several targets
    /// sit side by side, and share the procedural macros.
    pub fn cargo(&self, subcommand: &str, build: &Build, target: Target, flags: &[String]) -> Command {
        let mut command = Command::new(tools::rust_tool("CARGO", "cargo"));
        command.current_dir(&self.folder).args([subcommand, "--lib", "--release", "--target", TRIPLE]);
        command.arg("--manifest-path").arg(&self.manifest).arg("--target-dir").arg(&self.target_dir);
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
        command.env("CARGO_BUILD_BUILD_DIR", &self.target_dir).env("CARGO_INCREMENTAL", "0");
        command.env("CARGO_PROFILE_RELEASE_LTO", "false").env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
        command.env("RUSTC_BOOTSTRAP", "1").env(marker::TARGET_VARIABLE, target.to_string());
        command
    }

    pub fn compile(&self, build: &Build, target: Target, flags: &[String]) -> Result<Library> {
        let mut command = self.cargo("rustc", build, target, flags);
        command.args(["--crate-type=rlib", "--message-format=json-render-diagnostics"]);
        // Cargo would take crates of one name from two workspaces for the same, and our target folder is shared.
        command.args(["--", &format!("-Cmetadata={}", files::fingerprint(&self.manifest))]);
        let failure = format!("`{}` doesn't compile for {target}", self.name);
        let printed = tools::run(&mut command, &failure).map_err(|error| explain(error, &failure))?;

        let artifacts: Vec<Artifact> = Message::parse_stream(printed.stdout.as_bytes())
            .filter_map(|message| match message {
                Ok(Message::CompilerArtifact(artifact)) => Some(artifact),
                _ => None,
            })
            .collect();
        // Cargo names the rlib by a link that every target shares, but the rmeta by its own name, beside the real rlib.
        let library = artifacts.iter().rfind(|artifact| artifact.manifest_path == self.manifest);
        let Some((link, rmeta)) = library.and_then(|library| file(library, "rlib").zip(file(library, "rmeta"))) else {
            return Err(Error::new(format!("cargo built no library for `{}`", self.name)));
        };
        Ok(Library {
            rlib: rmeta.with_extension("rlib"),
            search_paths: [rmeta.with_file_name(""), self.target_dir.join("release/deps")],
            diagnostics: printed.stderr,
            inputs: self.inputs(&link.with_extension("d"), &artifacts)?,
        })
    }

    fn inputs(&self, dep_info: &Path, artifacts: &[Artifact]) -> Result<Inputs> {
        let mut inputs = Inputs::default();
        inputs.files.extend(prerequisites(&files::read(dep_info)?).map(|file| self.folder.join(file)));
        inputs.files.extend(["Cargo.toml", "Cargo.lock"].map(|name| self.workspace.join(name)));
        for artifact in artifacts.iter().filter(|artifact| artifact.package_id.repr.starts_with("path+")) {
            inputs.files.insert(artifact.manifest_path.clone().into());
            inputs.variables.extend(file(artifact, "rmeta").iter().flat_map(|rmeta| variables_read(rmeta)));
        }
        // Generated files follow from the others, and a missing file would count as always changed.
        inputs.files.retain(|file| file.exists() && !file.starts_with(&self.target_dir));
        Ok(inputs)
    }
}

fn is_outer(variable: &str) -> bool {
    OUTER_VARIABLES.iter().any(|start| variable.starts_with(start))
}

fn file<'a>(artifact: &'a Artifact, extension: &str) -> Option<&'a Path> {
    artifact.filenames.iter().find(|file| file.extension() == Some(extension)).map(|file| file.as_std_path())
}

/// The files on the right of a Makefile rule.
fn prerequisites(rule: &str) -> impl Iterator<Item = String> {
    let words = rule.replace("\\ ", "\0");
    words.split_whitespace().skip(1).map(|word| word.replace('\0', " ")).collect::<Vec<_>>().into_iter()
}

/// The variables that a crate reads with `env!`, which rustc lists in `NAME.d` beside `libNAME.rmeta`.
fn variables_read(rmeta: &Path) -> Vec<String> {
    let stem = rmeta.file_stem().unwrap_or_default().to_string_lossy();
    let dep_info = rmeta.with_file_name(format!("{}.d", stem.strip_prefix("lib").unwrap_or(&stem)));
    let text = files::read(&dep_info).unwrap_or_default();
    let names = text.lines().filter_map(|line| line.strip_prefix("# env-dep:")?.split('=').next());
    names.filter(|name| !is_outer(name)).map(String::from).collect()
}

/// Adds what to do, where the tool's own advice is missing or wrong for a kernel.
fn explain(error: Error, failure: &str) -> Error {
    let advice = if error.diagnostics().contains("can't find crate for `std`") {
        "a GPU has only `core`, so the crate and all its dependencies must be `#![no_std]`"
    } else if error.diagnostics().contains("offline") && !error.diagnostics().contains("could not compile") {
        "this build may not download; run `cargo fetch` in the kernel crate first"
    } else {
        return error;
    };
    Error::new(format!("{failure}: {advice}")).with_diagnostics(error.diagnostics())
}
