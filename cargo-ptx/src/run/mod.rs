//! `cargo ptx run`: launches one kernel on the simulator.

mod argument;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Mutex;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use ptx_sim::{Device, Geometry, Kernel, Launch, LaunchError};

use self::argument::{Argument, Output, read_at_most};
use crate::shell::{self, Result};
use crate::text;

/// The most text that a module may have.
const MOST_PTX: u64 = 256 << 20;
/// How long a run must take for a progress bar to be shown.
const LONG_RUN: Duration = Duration::from_secs(1);

/// Launch one kernel on the simulator, with no GPU
///
/// The exit status is 0; 1 for a fault; 2 for a wrong command line, or PTX that can't be read or has no model.
#[derive(clap::Args)]
#[command(after_help = argument::HELP)]
pub struct Args {
    /// The PTX module
    file: PathBuf,
    /// The name of its kernel
    kernel: String,
    /// The blocks in the grid
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = sizes)]
    grid: [u32; 3],
    /// The threads in a block
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = sizes)]
    block: [u32; 3],
    /// The dynamic shared memory of each block
    #[arg(long, value_name = "BYTES", default_value_t = 0)]
    shared: usize,
    /// Stop only at faults
    #[arg(long)]
    no_checks: bool,
    /// Interleave warps and blocks at random; the same seed gives the same run
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// One for each of the kernel's parameters
    #[arg(value_name = "ARGUMENT", value_parser = Argument::parse)]
    arguments: Vec<Argument>,
}

fn sizes(text: &str) -> std::result::Result<[u32; 3], String> {
    let mut sizes = [1; 3];
    for (axis, size) in text.split(',').enumerate() {
        *sizes.get_mut(axis).ok_or("there are at most three sizes")? =
            size.trim().parse().map_err(|cause| format!("`{size}`: {cause}"))?;
    }
    Ok(sizes)
}

/// Puts a blank before each negative literal on a command line for `run`, so that it isn't taken for an option.
pub fn protect_negatives(mut command_line: Vec<OsString>) -> Vec<OsString> {
    if command_line.get(1).is_some_and(|subcommand| subcommand == "run") {
        for argument in &mut command_line {
            if let [b'-', b'0'..=b'9', ..] = argument.as_encoded_bytes() {
                *argument = format!(" {}", argument.display()).into();
            }
        }
    }
    command_line
}

pub fn run(args: Args) -> ExitCode {
    let Err(error) = launch(&args) else { return ExitCode::SUCCESS };
    shell::error(&error);
    ExitCode::from(if matches!(error.downcast_ref(), Some(LaunchError::Fault(_))) { 1 } else { 2 })
}

fn launch(args: &Args) -> Result {
    let geometry = Geometry { dynamic_shared: args.shared, ..Geometry::new(args.grid, args.block) };
    geometry.check()?;
    let device = Device::new();
    let kernel = load(&device, args)?;
    let (parameters, outputs) = argument::pass(&device, &kernel, &args.arguments)?;

    let blocks = args.grid.iter().map(|&size| u64::from(size)).product();
    let style = ProgressStyle::with_template("{prefix:>12.green.bold} [{bar:30}] {pos}/{len} blocks, {elapsed}")?;
    let bar = ProgressBar::with_draw_target(Some(blocks), ProgressDrawTarget::hidden());
    let bar = bar.with_style(style.progress_chars("=> ")).with_prefix("Running");
    let (shown, printed) = (std::sync::Once::new(), Mutex::new(Ok(())));
    let progress = |ended| {
        if bar.elapsed() > LONG_RUN {
            shown.call_once(|| bar.set_draw_target(ProgressDrawTarget::stderr()));
        }
        bar.inc(ended);
    };
    let print = |text: &[u8]| {
        if let (Err(cause), Ok(mut printed)) = (bar.suspend(|| io::stdout().write_all(text)), printed.lock()) {
            *printed = Err(cause);
        }
    };
    let launch = Launch {
        checks: !args.no_checks,
        seed: args.seed,
        print: &print,
        progress: &progress,
        ..Launch::new(geometry, &parameters)
    };
    let ended = kernel.launch(&launch);
    bar.finish_and_clear();
    let printed = printed.into_inner()?.and(io::stdout().flush());
    ended?;
    // A reader that has seen enough and closed the pipe is no failure.
    if let Some(cause) = printed.err().filter(|cause| cause.kind() != io::ErrorKind::BrokenPipe) {
        return Err(format!("can't write what the kernel prints: {cause}").into());
    }
    outputs.iter().try_for_each(|output: &Output| output.write(&device))
}

fn load(device: &Device, Args { file, kernel, .. }: &Args) -> Result<Kernel> {
    let (bytes, path) = (read_at_most(file, MOST_PTX)?, file.display());
    if bytes.starts_with(b"\x7fELF") {
        return Err(format!("`{path}` is machine code, but the simulator runs PTX").into());
    }
    let text = text::decode(&bytes).ok_or_else(|| format!("`{path}` is not text, but the simulator runs PTX"))?;
    let module = device.load(&text).map_err(|error| format!("{path}:{}: {}", error.line, error.message))?;
    module.kernel(kernel).ok_or_else(|| {
        let names: Vec<String> = module.kernels().take(16).map(|name| format!("`{name}`")).collect();
        let known = if names.is_empty() { "none".into() } else { names.join(", ") };
        format!("`{path}` has no kernel `{kernel}`; it has {known}").into()
    })
}
