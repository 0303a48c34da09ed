//! Finding and running the programs that a build needs.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use etcetera::BaseStrategy;

use crate::error::{Error, Result};

pub(crate) const CACHE_VARIABLE: &str = "PTX_CACHE_DIR";
pub(crate) const TOOLKIT_VARIABLES: [&str; 3] = ["CUDA_PATH", "CUDA_HOME", "CUDA_ROOT"];

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// The user's cache of sysroots and downloaded tools.
pub fn cache_dir() -> Result<PathBuf> {
    match variable(CACHE_VARIABLE) {
        Some(folder) => std::path::absolute(&folder).map_err(Error::io("find", &folder)),
        None => etcetera::choose_base_strategy()
            .map(|folders| folders.cache_dir().join("cargo-ptx"))
            .map_err(|_| Error::new(format!("there is no home folder to keep a cache in; set {CACHE_VARIABLE}"))),
    }
}

/// The program that cargo names in `variable_name`, or else `name` from `PATH`.
pub(crate) fn rust_tool(variable_name: &str, name: &str) -> PathBuf {
    variable(variable_name).unwrap_or_else(|| name.into())
}

/// The command that installs conda-forge's `packages` in `folder`.
pub(crate) fn conda_command(folder: &Path, packages: &str) -> String {
    format!("micromamba create -y -p \"{}\" -c conda-forge {packages}", folder.display())
}

/// A program of the CUDA toolkit.
#[derive(Clone, Copy, Debug)]
pub enum CudaTool {
    /// The assembler, from PTX to machine code.
    Ptxas,
    /// The disassembler.
    Nvdisasm,
    /// The reader of fat binaries.
    Cuobjdump,
    /// The writer of fat binaries.
    Fatbinary,
}

impl CudaTool {
    /// Looks in the installed toolkits, then in the cache. The error names a command that installs the tool.
    pub fn find(self) -> Result<PathBuf> {
        let name = format!("{self:?}").to_lowercase();
        find_in_toolkits(&name, |programs| which::which(programs.join(&name)).ok())
    }
}

/// CUDA's mathematical functions, as LLVM bitcode.
pub(crate) fn libdevice() -> Result<PathBuf> {
    // The second is where Debian has it.
    let places = ["../nvvm/libdevice/libdevice.10.bc", "../lib/nvidia-cuda-toolkit/libdevice/libdevice.10.bc"];
    find_in_toolkits("libdevice", |programs| places.iter().map(|it| programs.join(it)).find(|file| file.is_file()))
}

/// Calls `find` with the folder of programs of each toolkit, until it finds the part called `name`.
fn find_in_toolkits(name: &str, find: impl Fn(&Path) -> Option<PathBuf>) -> Result<PathBuf> {
    let cached = cache_dir()?.join("cuda");
    let named = TOOLKIT_VARIABLES.into_iter().filter_map(variable).map(|toolkit| toolkit.join("bin"));
    let on_path = env::var_os("PATH").unwrap_or_default();
    let mut folders = named.chain(env::split_paths(&on_path)).chain(["/usr/local/cuda/bin".into(), cached.join("bin")]);
    folders.find_map(|folder| find(&folder)).ok_or_else(|| {
        let packages = "cuda-version=13.0 cuda-nvcc-tools cuda-nvvm-tools cuda-nvdisasm cuda-cuobjdump";
        let install = conda_command(&cached, packages);
        Error::new(format!("`{name}` is not installed; set CUDA_PATH to a CUDA toolkit, or run `{install}`"))
    })
}

/// What a program that succeeded printed.
pub(crate) struct Printed {
    pub stdout: String,
    pub stderr: String,
}

/// Runs `command`. If it fails, the error says `failure`, with the program's standard error as its diagnostics.
pub(crate) fn run(command: &mut Command, failure: &str) -> Result<Printed> {
    let output = command.output().map_err(Error::io("run", command.get_program().as_ref()))?;
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    match output.status.code() {
        Some(0) => Ok(Printed { stdout, stderr }),
        Some(_) => Err(Error::new(failure).with_diagnostics(stderr)),
        None => Err(Error::new(format!("{failure} ({})", output.status)).with_diagnostics(stderr)),
    }
}
