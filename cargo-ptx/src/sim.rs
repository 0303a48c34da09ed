//! `cargo ptx sim`: runs a command with the simulator as its CUDA driver.

use std::ffi::OsString;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, Write};
use std::os::unix::fs::symlink;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use ptx_driver::settings;
use tempfile::NamedTempFile;

use crate::shell::{self, Result};

static LIBRARY: Option<&[u8]> = ptx_driver_embed::library!();
/// The name that programs load, and the one that linkers look for.
const LOADED_NAME: &str = "libcuda.so.1";
const LINKED_NAME: &str = "libcuda.so";

/// Run a command with the simulator as its CUDA driver, with no GPU
///
/// The exit status is the command's, or 1 if that is 0 and a kernel faulted.
#[derive(clap::Args)]
pub struct Args {
    /// Stop kernels only at faults
    #[arg(long)]
    no_checks: bool,
    /// Interleave warps and blocks at random; the same seed gives the same run
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// A program and its arguments, such as `cargo test`
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

pub fn run(args: Args) -> ExitCode {
    simulate(&args).unwrap_or_else(|error| {
        shell::error(error);
        ExitCode::from(2)
    })
}

fn simulate(args: &Args) -> Result<ExitCode> {
    let toolkit = toolkit_folder()?;
    let libraries = toolkit.join("lib64");
    let library = LIBRARY.filter(|_| cfg!(target_os = "linux")).ok_or("this build of `cargo ptx` has no simulator")?;
    let unwritable = |cause| format!("can't write in `{}`: {cause}", toolkit.display());
    unpack(library, &libraries).map_err(unwritable)?;
    let faults = NamedTempFile::new()?;

    let mut command = Command::new(&args.command[0]);
    command.args(&args.command[1..]).env(settings::FAULTS, faults.path());
    // They are for the loader, for a C compiler's `-lcuda`, and for cust's build script.
    for (name, folder) in
        [("LD_LIBRARY_PATH", &libraries), ("LIBRARY_PATH", &libraries), ("CUDA_LIBRARY_PATH", &toolkit)]
    {
        command.env(name, search_first(name, folder)?);
    }
    command.env_remove(settings::NO_CHECKS).envs(args.no_checks.then_some((settings::NO_CHECKS, "1")));
    command.env_remove(settings::SEED).envs(args.seed.map(|seed| (settings::SEED, seed.to_string())));
    let status = command.status().map_err(|cause| format!("can't run `{}`: {cause}", args.command[0].display()))?;

    let faulted = fs::read_to_string(faults.path())?;
    if let Some(kernel) = faulted.lines().next().filter(|_| status.success()) {
        shell::error(format_args!("the command succeeded, but the simulator stopped the kernel `{kernel}`"));
        return Ok(ExitCode::FAILURE);
    }
    // As a shell reports a signal.
    Ok(ExitCode::from(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8))
}

/// Each installation has a folder of its own, which stays the same, so that cargo has no reason to build cust again.
fn toolkit_folder() -> Result<PathBuf> {
    let installation = BuildHasherDefault::<DefaultHasher>::new().hash_one(env::current_exe()?);
    Ok(ptx_build::internal::cache_dir()?.join("sim").join(format!("{installation:016x}")))
}

/// Other runs may be using the folder, so the library is replaced in one step, and only if it differs.
fn unpack(library: &[u8], folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    if !fs::read(folder.join(LOADED_NAME)).is_ok_and(|present| present == library) {
        let mut draft = NamedTempFile::new_in(folder)?;
        draft.write_all(library)?;
        draft.persist(folder.join(LOADED_NAME))?;
    }
    match symlink(LOADED_NAME, folder.join(LINKED_NAME)) {
        Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        outcome => outcome,
    }
}

/// A variable's list of folders, with `folder` at its head.
fn search_first(variable: &str, folder: &Path) -> Result<OsString> {
    let others = env::var_os(variable).filter(|list| !list.is_empty());
    let folders = [folder.to_owned()].into_iter().chain(others.iter().flat_map(env::split_paths));
    Ok(env::join_paths(folders).map_err(|cause| format!("`{}` can't go in {variable}: {cause}", folder.display()))?)
}
