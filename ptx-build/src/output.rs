//! What a build gives, and the files that it can be written as.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use ptx_isa::Target;

use crate::cargo::Library;
use crate::error::{Error, Result};
use crate::files;
use crate::inputs::Inputs;
use crate::tools::{self, CudaTool};

/// A built kernel crate.
#[derive(Debug)]
pub struct Output {
    modules: Vec<Module>,
    diagnostics: String,
    /// The default path, but for its extensions.
    stem: PathBuf,
    pub(crate) warnings: Vec<String>,
    pub(crate) inputs: Inputs,
}

/// The crate for one target.
#[derive(Debug)]
pub(crate) struct Module {
    pub target: Target,
    pub ptx: String,
    /// There is none without ptxas.
    pub cubin: Option<Vec<u8>>,
}

/// A kind of file.
pub(crate) enum Format {
    Ptx,
    Cubin,
    Fatbin,
}

impl Format {
    /// The format that `path` names, if it can hold this many targets.
    pub fn of(path: &Path, targets: usize) -> Result<Self> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("fatbin") => Ok(Self::Fatbin),
            _ if targets > 1 => Err(Error::new(format!(
                "`{}` can hold only one target; for several, write a file whose name ends in `.fatbin`",
                path.display()
            ))),
            Some("cubin") => Ok(Self::Cubin),
            _ => Ok(Self::Ptx),
        }
    }
}

impl Output {
    pub(crate) fn new(stem: PathBuf) -> Self {
        Self { modules: Vec::new(), diagnostics: String::new(), stem, warnings: Vec::new(), inputs: Inputs::default() }
    }

    pub(crate) fn add(&mut self, module: Module, library: Library, warnings: Vec<String>) {
        self.modules.push(module);
        self.warnings.extend(warnings);
        self.inputs.files.extend(library.inputs.files);
        self.inputs.variables.extend(library.inputs.variables);
        // Most are the same for every target.
        if !self.diagnostics.contains(&library.diagnostics) {
            self.diagnostics += &library.diagnostics;
        }
    }

    /// The module, ready for the CUDA driver to load. Of several targets, it is that of the first.
    pub fn ptx(&self) -> &str {
        &self.modules[0].ptx
    }

    /// What will slow a kernel down, such as spills, a stack frame or serialised `wgmma`; and ptxas's other warnings.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// rustc's warnings as it printed them. It is empty if [`Build::progress`](crate::Build::progress) let them be shown.
    pub fn diagnostics(&self) -> &str {
        &self.diagnostics
    }

    /// Writes the result to `path` in one step, so that a reader never sees half of it. An equal file is left untouched.
    ///
    /// A `.cubin` is machine code. A `.fatbin` has the machine code and the PTX of each target. Any other file is PTX.
    ///
    /// # Errors
    ///
    /// If the file can't be written or can't hold several targets, or if a tool that its format needs is missing.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        match Format::of(path, self.modules.len())? {
            Format::Ptx => files::replace(path, self.ptx()),
            Format::Cubin => files::replace(path, self.modules[0].cubin()?),
            Format::Fatbin => files::replace(path, self.fatbin()?),
        }
    }

    /// Where `cargo ptx build` writes unless told otherwise.
    #[doc(hidden)]
    pub fn default_path(&self) -> PathBuf {
        match &self.modules[..] {
            [only] => self.stem.with_added_extension(format!("{}.ptx", only.target)),
            _ => self.stem.with_added_extension("fatbin"),
        }
    }

    fn fatbin(&self) -> Result<Vec<u8>> {
        let scratch = files::scratch_dir(&env::temp_dir())?;
        let mut command = Command::new(CudaTool::Fatbinary.find()?);
        command.current_dir(scratch.path()).args(["--64", "--compress=false", "--create=all.fatbin"]);
        for module in &self.modules {
            for (kind, contents) in [("elf", module.cubin()?), ("ptx", module.ptx.as_bytes())] {
                let name = format!("{}.{kind}", module.target);
                files::write(&scratch.path().join(&name), contents)?;
                command.arg(format!("--image3=kind={kind},sm={},file={name}", module.target.short_name()));
            }
        }
        tools::run(&mut command, "fatbinary refuses the modules")?;
        files::read_bytes(&scratch.path().join("all.fatbin"))
    }
}

impl Module {
    fn cubin(&self) -> Result<&[u8]> {
        let missing = || CudaTool::Ptxas.find().err().unwrap_or_else(|| Error::new("the build ran without ptxas"));
        self.cubin.as_deref().ok_or_else(missing)
    }
}
