//! The steps of a build, in order.

use std::path::{Path, PathBuf};
use std::process::Command;

use ptx_isa::Target;

use crate::build::Build;
use crate::cargo::{KernelCrate, Library};
use crate::cuda_std::{self, CudaStd};
use crate::error::{Error, Result};
use crate::flags::{self, Panics};
use crate::output::{Format, Module, Output};
use crate::stage::{self, Job, Outcome};
use crate::toolchain::Toolchain;
use crate::tools::{self, CudaTool};
use crate::version::{self, Limits};
use crate::{files, link, module, ptxas, sysroot};

impl Build {
    /// Builds the crate, and checks the PTX with ptxas if that is installed.
    ///
    /// # Errors
    ///
    /// If a tool is missing, the crate doesn't compile or link, or ptxas refuses the result.
    pub fn run(&self) -> Result<Output> {
        let targets = self.targets()?;
        let chosen = self.ptx_version.as_deref().map(str::parse).transpose().map_err(Error::new)?;
        let steps = Steps::new(self)?;
        let assembler = CudaTool::Ptxas.find();
        let limits = Limits { chosen, assembler: assembler.as_deref().ok().and_then(ptxas::newest_version) };

        let KernelCrate { name, target_dir, .. } = &steps.kernel_crate;
        let mut output = Output::new(target_dir.join(name));
        for &target in &targets {
            let Finished { library, outcome, notes } = steps.finish(target)?;
            let ptx = version::apply(&outcome.ptx, target, &outcome.needs, limits)?;
            let assemble = |assembler| ptxas::assemble_once(&ptx, assembler, &notes.join("assembled"), self.progress);
            let assembly = assembler.as_deref().ok().map(assemble).transpose()?;
            let mut warnings = assembly.as_ref().map_or(Vec::new(), |it| ptxas::warnings(&it.log, &outcome.frames));
            if targets.len() > 1 {
                warnings.iter_mut().for_each(|warning| warning.insert_str(0, &format!("for {target}, ")));
            }
            if !module::functions(&ptx).iter().any(|function| function.is_kernel) {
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
        let steps = Steps::new(self)?;
        for target in self.targets()? {
            let mut command = steps.compiler("clippy", target, &steps.flags(target, Panics::Trap)?);
            tools::run(command.arg("--").args(arguments), &format!("clippy refuses `{}`", steps.kernel_crate.name))?;
        }
        Ok(())
    }

    /// The flags that rustc gets for a crate with a panic handler of its own.
    #[doc(hidden)]
    pub fn rustc_flags(&self) -> Result<Vec<String>> {
        Steps::new(self)?.flags(self.targets()?[0], Panics::CallHandler)
    }

    /// Refuses a file that couldn't hold the result, before the time for a build is spent.
    #[doc(hidden)]
    pub fn check_output(&self, path: &Path) -> Result<()> {
        Format::of(path, self.targets()?.len()).map(drop)
    }
}

/// What is the same for each target of a build.
struct Steps<'a> {
    build: &'a Build,
    kernel_crate: KernelCrate,
    toolchain: Toolchain,
    cuda_std: Option<CudaStd>,
}

/// The crate as cargo and then the stage leave it.
struct Finished {
    library: Library,
    outcome: Outcome,
    /// The folder where its results are remembered.
    notes: PathBuf,
}

impl<'a> Steps<'a> {
    fn new(build: &'a Build) -> Result<Self> {
        let kernel_crate = KernelCrate::locate(build)?;
        // Both wait for other programs, which takes a tenth of a small rebuild.
        let (toolchain, uses_cuda_std) = std::thread::scope(|scope| {
            let asked = scope.spawn(|| cuda_std::is_used(&kernel_crate, build));
            (Toolchain::find(&kernel_crate.folder), asked.join().expect("it doesn't panic"))
        });
        let toolchain = toolchain?;
        let cuda_std = uses_cuda_std.then(|| CudaStd::new(&kernel_crate, &toolchain)).transpose()?;
        Ok(Self { build, kernel_crate, toolchain, cuda_std })
    }

    /// The flags for every crate of a kernel. It builds the sysroot if that is not cached.
    fn flags(&self, target: Target, panics: Panics) -> Result<Vec<String>> {
        let sysroot = sysroot::find(&self.toolchain, panics, self.build.progress)?;
        let mut all = flags::from_user(&self.kernel_crate.folder, &self.toolchain)?;
        all.extend([flags::common(panics), flags::cfgs(target)].concat());
        all.extend([flags::KEEP_CALLS.into(), format!("--sysroot={}", sysroot.display())]);
        if self.build.debug {
            all.extend(["-Cdebug-assertions=on".into(), "-Coverflow-checks=on".into()]);
        }
        all.extend(self.cuda_std.iter().flat_map(|cuda_std| cuda_std.flags(target)));
        Ok(all)
    }

    fn compiler(&self, subcommand: &str, target: Target, flags: &[String]) -> Command {
        let mut command = self.kernel_crate.compiler(subcommand, self.build, target, flags);
        self.cuda_std.iter().for_each(|cuda_std| cuda_std.prepare(&mut command, target));
        command
    }

    fn finish(&self, target: Target) -> Result<Finished> {
        // Only linking shows whether some crate has a panic handler.
        let trapping = if self.build.debug { None } else { self.attempt(target, Panics::Trap)? };
        match trapping {
            Some(finished) => Ok(finished),
            None => Ok(self.attempt(target, Panics::CallHandler)?.expect("any handler will do")),
        }
    }

    /// It gives nothing if the crate has a panic handler that `panics` would never call.
    fn attempt(&self, target: Target, panics: Panics) -> Result<Option<Finished>> {
        let (Self { build, kernel_crate, toolchain, .. }, flags) = (self, self.flags(target, panics)?);
        let options = (&build.features, build.default_features, &build.kernels, build.line_info);
        let notes =
            kernel_crate.target_dir.join("modules").join(files::fingerprint((&kernel_crate.manifest, &flags, options)));
        let on_wait = || build.progress.report("Blocking", "waiting for another build of kernels");
        let _own_lock = files::lock(&notes, on_wait)?;
        // Cargo's own lock ends before the link, which reads cargo's files.
        let cargos_files = files::lock(&kernel_crate.target_dir, on_wait)?;
        let library = kernel_crate.compile(self.compiler("rustc", target, &flags), target)?;

        let libdevice = tools::libdevice().ok();
        // This program holds the stage, so it is one of the inputs.
        let inputs = [Some(library.files[0].clone()), libdevice.clone(), std::env::current_exe().ok()];
        let outcome = files::remembered(&notes.join("finished"), inputs.map(|it| files::modified(&it?)), || {
            // cuda_std's handler only traps.
            let accepts_handler = panics == Panics::CallHandler || self.cuda_std.is_some();
            let archive = link::archive(toolchain, &library, &flags, accepts_handler, &notes)?;
            drop(cargos_files);
            let outcome = archive.map(|archive| self.run_stage(archive, libdevice, target)).transpose()?;
            serde_json::to_vec(&outcome).map_err(Error::new)
        })?;
        let outcome: Option<Outcome> = serde_json::from_slice(&outcome).map_err(Error::new)?;
        Ok(outcome.map(|outcome| Finished { library, outcome, notes }))
    }

    fn run_stage(&self, archive: PathBuf, libdevice: Option<PathBuf>, target: Target) -> Result<Outcome> {
        let job = Job {
            llvm: self.toolchain.llvm.clone(),
            archive,
            libdevice,
            cpu: self.toolchain.nearest_cpu(target).to_string(),
            kernels: self.build.kernels.clone(),
            line_info: self.build.line_info || self.build.debug,
            uses_cuda_std: self.cuda_std.is_some(),
        };
        let outcome = stage::run(&job);
        std::fs::remove_file(job.archive).ok();
        outcome.inspect(|outcome| {
            self.build.progress.report("Linked", &format!("{} lines of PTX", outcome.ptx.lines().count()))
        })
    }
}
