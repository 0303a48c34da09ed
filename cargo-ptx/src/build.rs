//! `cargo ptx build`, and the options of every subcommand that builds.

use std::io::Write;
use std::path::{Path, PathBuf};

use ptx_build::{Build, Output};
use ptx_isa::{Target, Version};

use crate::shell::{self, Result};

/// Compile a kernel crate to PTX
#[derive(clap::Args)]
pub struct Args {
    /// Where to write the result: a `.cubin`, a `.fatbin`, or else PTX. `-` is standard output [default: target/ptx/NAME.ARCH.ptx]
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Record which Rust line each instruction came from, for profilers
    #[arg(long)]
    line_info: bool,
    #[command(flatten)]
    options: Options,
}

/// Which crate to build, and for what.
#[derive(clap::Args)]
#[command(next_help_heading = "Build options")]
pub struct Options {
    /// The GPU to build for, such as sm_80 or sm_90a; for a `.fatbin`, several, separated by commas
    #[arg(long, value_delimiter = ',', default_values_t = [Target::ALL[0]])]
    arch: Vec<Target>,
    /// Keep only these kernels, given by name or by path and separated by commas [default: all]
    #[arg(long, value_delimiter = ',', value_name = "NAME")]
    kernel: Vec<String>,
    /// Make a panic print its message and place, and turn on `debug_assert!`, overflow checks and source lines
    #[arg(long)]
    debug: bool,
    /// The kernel crate's Cargo.toml [default: the nearest one]
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    /// The member of the workspace that holds the kernels
    #[arg(short, long, value_name = "NAME")]
    package: Option<String>,
    /// Features of the kernel crate to turn on, separated by commas
    #[arg(short = 'F', long)]
    features: Vec<String>,
    /// Turn off the kernel crate's default features
    #[arg(long)]
    no_default_features: bool,
    /// The PTX version to write [default: the lowest that suffices]
    #[arg(long, value_name = "X.Y")]
    ptx_version: Option<Version>,
    /// Where to keep intermediate files [default: target/ptx]
    #[arg(long, value_name = "DIR")]
    target_dir: Option<PathBuf>,
    /// Keep cargo from the network
    #[arg(long)]
    offline: bool,
    /// Keep cargo from changing Cargo.lock
    #[arg(long)]
    locked: bool,
    /// Print warnings and errors, but no progress
    #[arg(short, long)]
    quiet: bool,
}

impl Options {
    /// The build that these options ask for.
    pub fn build(&self) -> Result<Build> {
        let manifest = self.manifest_path.clone().map_or_else(nearest_manifest, Ok)?;
        let targets: Vec<_> = self.arch.iter().map(Target::to_string).collect();
        let mut build = Build::new(manifest, targets.join(","))
            .kernels(&self.kernel)
            .debug(self.debug)
            .features(&self.features)
            .default_features(!self.no_default_features)
            .offline(self.offline)
            .locked(self.locked);
        if let Some(name) = &self.package {
            build = build.package(name);
        }
        if let Some(version) = self.ptx_version {
            build = build.ptx_version(version.to_string());
        }
        if let Some(folder) = &self.target_dir {
            build = build.target_dir(folder);
        }
        Ok(if self.quiet { build } else { build.progress(shell::status) })
    }

    /// Builds the crate, and shows its warnings.
    pub fn run(&self, line_info: bool) -> Result<Output> {
        let output = self.build()?.line_info(line_info).run()?;
        write!(std::io::stderr(), "{}", output.diagnostics()).ok();
        output.warnings().iter().for_each(shell::warning);
        Ok(output)
    }
}

fn nearest_manifest() -> Result<PathBuf> {
    let here = std::env::current_dir()?;
    let manifest = here.ancestors().map(|folder| folder.join("Cargo.toml")).find(|manifest| manifest.is_file());
    Ok(manifest.ok_or("there is no Cargo.toml here or above; run this in a kernel crate, or pass `--manifest-path`")?)
}

pub fn run(args: Args) -> Result {
    if let Some(path) = &args.out {
        args.options.build()?.check_output(path)?;
    }
    let output = args.options.run(args.line_info)?;
    let path = &args.out.unwrap_or_else(|| output.default_path());
    if path == Path::new("-") {
        return Ok(shell::stdout().write_all(output.ptx().as_bytes())?);
    }
    output.write(path)?;
    if !args.options.quiet {
        shell::status("Wrote", &path.display().to_string());
    }
    Ok(())
}
