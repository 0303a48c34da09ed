//! `cargo ptx`. Each subcommand is a module with an `Args` and a `run`.

mod build;
mod clippy;
mod explain;
mod port;
mod run;
mod sass;
mod shell;
mod sim;
mod text;

use std::process::ExitCode;

use clap::Parser;

/// Build and inspect Rust GPU kernels
#[derive(Parser)]
#[command(name = "cargo-ptx", bin_name = "cargo ptx", version, propagate_version = true)]
enum Command {
    Build(build::Args),
    Clippy(clippy::Args),
    Explain(explain::Args),
    Port(port::Args),
    Run(run::Args),
    Sass(sass::Args),
    Sim(sim::Args),
}

fn main() -> ExitCode {
    // Cargo runs us as `cargo-ptx ptx …`; people may leave the `ptx` out.
    let arguments = std::env::args_os().enumerate().filter(|(index, argument)| *index != 1 || argument != "ptx");
    shell::exit_code(
        match Command::parse_from(run::protect_negatives(arguments.map(|(_, argument)| argument).collect())) {
            Command::Build(args) => build::run(args),
            Command::Clippy(args) => clippy::run(args),
            Command::Explain(args) => explain::run(args),
            Command::Port(args) => port::run(args),
            Command::Run(args) => return run::run(args),
            Command::Sass(args) => sass::run(args),
            Command::Sim(args) => return sim::run(args),
        },
    )
}
