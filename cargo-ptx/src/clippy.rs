//! `cargo ptx clippy`.

use crate::build::Options;
use crate::shell::{self, Result};

/// Run clippy on a kernel crate as the GPU sees it
#[derive(clap::Args)]
pub struct Args {
    /// Arguments for clippy, such as `-D warnings`
    #[arg(last = true)]
    arguments: Vec<String>,
    #[command(flatten)]
    options: Options,
}

pub fn run(args: Args) -> Result {
    // The lints are the result, so they are shown even with `--quiet`.
    Ok(args.options.build()?.progress(shell::status).clippy(&args.arguments)?)
}
