//! The options of a build, and its steps in order.

use std::path::{Path, PathBuf};

use ptx_isa::Target;

use crate::cargo::{KernelCrate, Library};
use crate::error::{Error, Result};
use crate::flags::{self, Panics};
use crate::output::{Format, Module, Output};
use crate::stage::{self, Job, Outcome};
use crate::toolchain::Toolchain;
use crate::tools::{self, CudaTool};
use crate::version::{self, Limits};
use crate::{files, link, module, ptxas, sysroot};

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
    kernels: Vec<String>,
    ptx_version: Option<String>,
    line_info: bool,
    debug: bool,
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

    /// Builds the crate, and checks the PTX with ptxas if that is installed.
    ///
    /// # Errors
    ///
    /// If a tool is missing, the crate doesn't compile or link, or ptxas refuses the result.
    pub fn run(&self) -> Result<Output> {
        let targets = self.targets()?;
        let chosen = self.ptx_version.as_deref().map(str::parse).transpose().map_err(Error::new)?;
        let kernel_crate = KernelCrate::locate(self)?;
        let toolchain = Toolchain::find(&kernel_crate.folder)?;
        let assembler = CudaTool::Ptxas.find();
        let limits = Limits { chosen, assembler: assembler.as_deref().ok().and_then(ptxas::newest_version) };

        let mut output = Output::new(kernel_crate.target_dir.join(&kernel_crate.name));
        for &target in &targets {
            let (library, outcome, notes) = self.compile_and_finish(&kernel_crate, &toolchain, target)?;
            let ptx = version::apply(&outcome.ptx, target, &outcome.needs, limits)?;
            let assemble = |assembler| ptxas::assemble_once(&ptx, assembler, &notes.join("assembled"), self.progress);
            let assembly = assembler.as_deref().ok().map(assemble).transpose()?;
            let mut warnings = assembly.as_ref().map_or(Vec::new(), |it| ptxas::warnings(&it.log, &outcome.frames));
            if targets.len() > 1 {
                warnings.iter_mut().for_each(|warning| warning.insert_str(0, &format!("for {target}, ")));
            }
            if !module::functions(&ptx).iter().any(|function| function.is_kernel) {
                let name = &kernel_crate.name;
                warnings.push(format!("`{name}` has no kernel for {target}; mark a function with `#[kernel]`"));
            }
            output.add(Module { target, ptx, cubin: assembly.map(|assembly| assembly.cubin) }, library, warnings);
        }
        output.warnings.extend(assembler.err().map(|missing| format!("the PTX was not checked: {missing}")));
        Ok(output)
    }

    /// Runs clippy on the crate as the GPU sees it, passing it `arguments` such as `-Dwarnings`.
    #[doc(hidden)]
    pub fn clippy(&self, arguments: &[String]) -> Result<()> {
        let kernel_crate = KernelCrate::locate(self)?;
        let toolchain = Toolchain::find(&kernel_crate.folder)?;
        for target in self.targets()? {
            let flags = self.flags(&kernel_crate, &toolchain, target, Panics::Trap)?;
            let mut command = kernel_crate.cargo("clippy", self, target, &flags);
            tools::run(command.arg("--").args(arguments), &format!("clippy refuses `{}`", kernel_crate.name))?;
        }
        Ok(())
    }

    /// The flags that rustc gets for a crate with a panic handler of its own.
    #[doc(hidden)]
    pub fn rustc_flags(&self) -> Result<Vec<String>> {
        let kernel_crate = KernelCrate::locate(self)?;
        self.flags(&kernel_crate, &Toolchain::find(&kernel_crate.folder)?, self.targets()?[0], Panics::CallHandler)
    }

    /// Refuses a file that couldn't hold the result, before the time for a build is spent.
    #[doc(hidden)]
    pub fn check_output(&self, path: &Path) -> Result<()> {
        Format::of(path, self.targets()?.len()).map(drop)
    }

    /// At least one, and none twice.
    fn targets(&self) -> Result<Vec<Target>> {
        let mut targets = Vec::new();
        for name in self.arch.split(',') {
            let target = name.trim().parse().map_err(Error::new)?;
            targets.extend((!targets.contains(&target)).then_some(target));
        }
        Ok(targets)
    }

    /// The flags for every crate of a kernel. It builds the sysroot if that is not cached.
    fn flags(
        &self,
        kernel_crate: &KernelCrate,
        toolchain: &Toolchain,
        target: Target,
        panics: Panics,
    ) -> Result<Vec<String>> {
        let mut all =
            [flags::from_user(&kernel_crate.folder, toolchain)?, flags::common(panics), flags::cfgs(target)].concat();
        all.push(flags::KEEP_CALLS.into());
        all.push(format!("--sysroot={}", sysroot::find(toolchain, panics, self.progress)?.display()));
        all.extend(
            ["-Cdebug-assertions=on", "-Coverflow-checks=on"].map(String::from).into_iter().filter(|_| self.debug),
        );
        Ok(all)
    }

    /// The crate as cargo and then the stage leave it, and the folder where its results are remembered.
    fn compile_and_finish(
        &self,
        kernel_crate: &KernelCrate,
        toolchain: &Toolchain,
        target: Target,
    ) -> Result<(Library, Outcome, PathBuf)> {
        // Only linking shows whether some crate has a panic handler.
        for panics in [Panics::Trap, Panics::CallHandler].into_iter().skip(self.debug.into()) {
            let flags = self.flags(kernel_crate, toolchain, target, panics)?;
            let variant =
                (&kernel_crate.manifest, &flags, &self.features, self.default_features, &self.kernels, self.line_info);
            let notes = kernel_crate.target_dir.join("modules").join(files::fingerprint(variant));
            // Cargo's own lock ends before the link, which reads cargo's files.
            let on_wait = || self.progress.report("Blocking", "waiting for another build of kernels");
            let (_own_lock, lock) = (files::lock(&notes, on_wait)?, files::lock(&kernel_crate.target_dir, on_wait)?);
            let library = kernel_crate.compile(self, target, &flags)?;

            let libdevice = tools::libdevice().ok();
            // This program holds the stage, so it is one of the inputs.
            let inputs = [Some(library.files[0].clone()), libdevice.clone(), std::env::current_exe().ok()];
            let outcome = files::remembered(&notes.join("finished"), inputs.map(|it| files::modified(&it?)), || {
                let archive = link::archive(toolchain, &library, (&flags, panics), &notes)?;
                drop(lock);
                let job = archive.map(|archive| Job {
                    llvm: toolchain.llvm.clone(),
                    archive,
                    libdevice,
                    cpu: toolchain.nearest_cpu(target).to_string(),
                    kernels: self.kernels.clone(),
                    line_info: self.line_info || self.debug,
                });
                let outcome = job.as_ref().map(stage::run).transpose()?;
                if let Some((job, outcome)) = job.zip(outcome.as_ref()) {
                    std::fs::remove_file(job.archive).ok();
                    self.progress.report("Linked", &format!("{} lines of PTX", outcome.ptx.lines().count()));
                }
                serde_json::to_vec(&outcome).map_err(Error::new)
            })?;
            if let Some(outcome) = serde_json::from_slice(&outcome).map_err(Error::new)? {
                return Ok((library, outcome, notes));
            }
        }
        unreachable!("a crate whose panics call a handler always links or fails")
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
