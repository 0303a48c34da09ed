//! The options of a build.

use std::path::PathBuf;

use ptx_isa::Target;

use crate::error::{Error, Result};

/// A kernel crate to build, and how.
///
/// End with [`compile`](Self::compile) in a build script, and with [`run`](Self::run) anywhere else.
///
/// ```no_run
/// let output = ptx_build::Build::new("kernels", "sm_80").features(["tiled"]).line_info(true).run()?;
/// println!("{}", output.ptx());
/// # Ok::<(), ptx_build::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Build {
    pub(crate) path: PathBuf,
    pub(crate) package: Option<String>,
    pub(crate) features: Vec<String>,
    pub(crate) default_features: bool,
    pub(crate) target_dir: Option<PathBuf>,
    pub(crate) offline: bool,
    pub(crate) locked: bool,
    pub(crate) progress: Progress,
    arch: String,
    pub(crate) kernels: Vec<String>,
    pub(crate) ptx_version: Option<String>,
    pub(crate) line_info: bool,
    pub(crate) debug: bool,
}

impl Build {
    /// Builds the crate at `path`, a folder or a `Cargo.toml`, for `arch`, such as `"sm_90a"`.
    ///
    /// Several targets, as in `"sm_80,sm_90a"`, go into one `.fatbin`.
    pub fn new(path: impl Into<PathBuf>, arch: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            package: None,
            features: Vec::new(),
            default_features: true,
            target_dir: None,
            offline: false,
            locked: false,
            progress: Progress(None),
            arch: arch.into(),
            kernels: Vec::new(),
            ptx_version: None,
            line_info: false,
            debug: false,
        }
    }

    /// Builds this member of the workspace at the path.
    pub fn package(self, name: impl Into<String>) -> Self {
        Self { package: Some(name.into()), ..self }
    }

    /// Turns on these features of the kernel crate.
    pub fn features(mut self, features: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.features.extend(features.into_iter().map(Into::into));
        self
    }

    /// Whether the kernel crate's default features are on, as they are unless this says otherwise.
    pub fn default_features(self, default_features: bool) -> Self {
        Self { default_features, ..self }
    }

    /// Keeps only these kernels, each given by its name or by its path, such as `"kernels::sort::merge"`.
    pub fn kernels(mut self, kernels: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.kernels.extend(kernels.into_iter().map(Into::into));
        self
    }

    /// Whether a panic prints its message and its place before it traps. That also turns on `debug_assert!`, overflow
    /// checks and [`line_info`](Self::line_info).
    pub fn debug(self, debug: bool) -> Self {
        Self { debug, ..self }
    }

    /// Whether the PTX says which Rust line each instruction came from, for profilers and disassemblers.
    pub fn line_info(self, line_info: bool) -> Self {
        Self { line_info, ..self }
    }

    /// Writes this PTX version, such as `"8.4"`, and refuses what needs a later one. The default is the lowest that
    /// suffices.
    pub fn ptx_version(self, version: impl Into<String>) -> Self {
        Self { ptx_version: Some(version.into()), ..self }
    }

    /// Keeps intermediate files here, not in `target/ptx`. It must not be the target folder of a running cargo.
    pub fn target_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self { target_dir: Some(folder.into()), ..self }
    }

    /// Whether cargo is kept from the network. In [`compile`](Self::compile) it always is.
    pub fn offline(self, offline: bool) -> Self {
        Self { offline, ..self }
    }

    /// Whether cargo must leave the kernel crate's `Cargo.lock` as it is.
    pub fn locked(self, locked: bool) -> Self {
        Self { locked, ..self }
    }

    /// Calls `report` with a verb and its object at each slow step, and lets cargo write its own progress and rustc's
    /// diagnostics to standard error. Otherwise [`run`](Self::run) prints nothing.
    pub fn progress(self, report: fn(&str, &str)) -> Self {
        Self { progress: Progress(Some(report)), ..self }
    }

    /// At least one, and none twice.
    pub(crate) fn targets(&self) -> Result<Vec<Target>> {
        let mut targets = Vec::new();
        for name in self.arch.split(',') {
            let target = name.trim().parse().map_err(Error::new)?;
            targets.extend((!targets.contains(&target)).then_some(target));
        }
        Ok(targets)
    }
}

/// Where a build tells of its slow steps, if anywhere.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Progress(Option<fn(&str, &str)>);

impl Progress {
    pub fn is_shown(self) -> bool {
        self.0.is_some()
    }

    pub fn report(self, verb: &str, object: &str) {
        if let Some(report) = self.0 {
            report(verb, object);
        }
    }
}
