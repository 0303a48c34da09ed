//! The options of a build, and its steps in order.

use std::path::{Path, PathBuf};

use ptx_isa::Target;

use crate::cargo::{Inputs, KernelCrate, Library};
use crate::error::{Error, Result};
use crate::link::{self, LinkError};
use crate::markers::{self, Limits};
use crate::rustc::{Panics, Rustc};
use crate::tools::{self, CudaTool};
use crate::{files, module, ptxas};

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
    ptx_version: Option<String>,
    line_info: bool,
}

impl Build {
    /// Builds the crate at `path`, a folder or a `Cargo.toml`, for `arch`, such as `"sm_90a"`.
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
            ptx_version: None,
            line_info: false,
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

    /// Builds the crate, and checks the PTX with ptxas if that is installed.
    ///
    /// # Errors
    ///
    /// If a tool is missing, the crate doesn't compile or link, or ptxas refuses the result.
    pub fn run(&self) -> Result<Output> {
        let target = self.target()?;
        let chosen = self.ptx_version.as_deref().map(str::parse).transpose().map_err(Error::new)?;
        let kernel_crate = KernelCrate::locate(self)?;
        let (library, linked) = self.compile_and_link(&kernel_crate, target)?;

        let assembler = CudaTool::Ptxas.find();
        let limits = Limits { chosen, assembler: assembler.as_deref().ok().and_then(ptxas::newest_version) };
        let ptx = markers::apply(&linked, target, limits)?;
        let mut warnings = match assembler {
            Ok(assembler) => {
                let installed = assembler.metadata().and_then(|file| file.modified()).ok();
                let log = notes_folder(&kernel_crate, &library).join("ptxas");
                ptxas::warnings(&files::remembered(&log, (&ptx, &assembler, installed), || {
                    self.progress.report("Checking", &format!("the PTX with {}", assembler.display()));
                    ptxas::assemble(&ptx).map(|assembly| assembly.log)
                })?)
            }
            Err(missing) => {
                self.progress.report("Skipping", &format!("the check of the PTX: {missing}"));
                Vec::new()
            }
        };
        if !module::functions(&ptx).iter().any(|function| function.is_kernel) {
            warnings
                .push(format!("`{}` has no kernel for {target}; mark a function with `#[kernel]`", kernel_crate.name));
        }
        let default_path = kernel_crate.target_dir.join(format!("{}.{target}.ptx", kernel_crate.name));
        Ok(Output { ptx, warnings, diagnostics: library.diagnostics, inputs: library.inputs, default_path })
    }

    /// Runs clippy on the crate as the GPU sees it, passing it `arguments` such as `-Dwarnings`.
    #[doc(hidden)]
    pub fn clippy(&self, arguments: &[String]) -> Result<()> {
        let target = self.target()?;
        let kernel_crate = KernelCrate::locate(self)?;
        let flags = Rustc::find(&kernel_crate.folder)?.flags(target, Panics::Trap, self.line_info, self.progress)?;
        let mut command = kernel_crate.cargo("clippy", self, target, &flags);
        tools::run(command.arg("--").args(arguments), &format!("clippy refuses `{}`", kernel_crate.name)).map(drop)
    }

    /// The flags that rustc gets for a crate with a panic handler of its own.
    #[doc(hidden)]
    pub fn rustc_flags(&self) -> Result<Vec<String>> {
        Rustc::find(&self.path)?.flags(self.target()?, Panics::CallHandler, self.line_info, self.progress)
    }

    fn target(&self) -> Result<Target> {
        self.arch.parse().map_err(Error::new)
    }

    fn compile_and_link(&self, kernel_crate: &KernelCrate, target: Target) -> Result<(Library, String)> {
        let rustc = Rustc::find(&kernel_crate.folder)?;
        // Only linking shows whether some crate has a panic handler.
        for panics in [Panics::Trap, Panics::CallHandler] {
            let flags = rustc.flags(target, panics, self.line_info, self.progress)?;
            // Cargo's own lock ends before the link, which reads cargo's files.
            let on_wait = || self.progress.report("Blocking", "waiting for another build of kernels");
            let _lock = files::lock(&kernel_crate.target_dir, on_wait)?;
            let library = kernel_crate.compile(self, target, &flags)?;
            match link::link(&rustc, &library, &flags, &notes_folder(kernel_crate, &library), self.progress) {
                Ok(ptx) => return Ok((library, ptx)),
                Err(LinkError::Other(error)) => return Err(error),
                Err(LinkError::OwnPanicHandler) => {}
            }
        }
        Err(Error::new(format!("`{}` and its dependencies have more than one panic handler", kernel_crate.name)))
    }
}

/// Where the results of linking and checking `library` are remembered.
fn notes_folder(kernel_crate: &KernelCrate, library: &Library) -> PathBuf {
    kernel_crate.target_dir.join("modules").join(library.rlib.file_stem().unwrap_or_default())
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

/// A built kernel crate.
#[derive(Debug)]
pub struct Output {
    ptx: String,
    warnings: Vec<String>,
    diagnostics: String,
    default_path: PathBuf,
    pub(crate) inputs: Inputs,
}

impl Output {
    /// The module, ready for the CUDA driver to load.
    pub fn ptx(&self) -> &str {
        &self.ptx
    }

    /// What will slow a kernel down, such as spills, a stack frame or serialised `wgmma`; and ptxas's other warnings.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// rustc's warnings as it printed them. It is empty if [`Build::progress`] let them be shown.
    pub fn diagnostics(&self) -> &str {
        &self.diagnostics
    }

    /// Writes the PTX to `path` in one step, so that a reader never sees half of it. An equal file is left untouched.
    ///
    /// # Errors
    ///
    /// If the file can't be written.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        files::replace(path.as_ref(), &self.ptx)
    }

    /// Where `cargo ptx build` writes unless told otherwise.
    #[doc(hidden)]
    pub fn default_path(&self) -> &Path {
        &self.default_path
    }
}
