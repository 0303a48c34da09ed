//! `cargo ptx sass`.

mod gloss;
mod glossary;
mod listing;
mod truth_table;

use std::collections::BTreeMap;
use std::io::BufWriter;
use std::path::Path;

use ptx_build::internal::{self, Kernel, Resources};

use self::listing::Listing;
use crate::build::Options;
use crate::shell::{self, Result};

/// Show the machine code that kernels became, under their source lines
#[derive(clap::Args)]
#[command(override_usage = "cargo ptx sass [OPTIONS] [FILE] [KERNEL]")]
pub struct Args {
    /// A file to read in place of the crate, then the kernel to show [default: all the crate's kernels]
    ///
    /// The file is a saved cuobjdump or nvdisasm listing, PTX, a cubin, or a program with CUDA code in it; `-` is
    /// standard input.
    #[arg(value_name = "FILE|KERNEL", num_args = 0..=2)]
    names: Vec<String>,
    /// Say what each instruction does, in plain words
    #[arg(short, long)]
    explain: bool,
    #[command(flatten)]
    options: Options,
}

/// Kernels, and what each uses where that is known.
type Code = (Vec<Kernel>, BTreeMap<String, Resources>);

pub fn run(args: Args) -> Result {
    // No kernel's name has a dot, a dash or a slash.
    let is_file = |name: &str| name.contains(['.', '-', '/', '\\']) || Path::new(name).is_file();
    let ((kernels, resources), wanted) = match &args.names[..] {
        [file, kernel] => (from_file(file)?, Some(kernel)),
        [file] if is_file(file) => (from_file(file)?, None),
        names => (from_ptx(args.options.run(true)?.ptx())?, names.first()),
    };
    let chosen: Vec<_> = kernels.iter().filter(|kernel| wanted.is_none_or(|name| kernel.name == *name)).collect();
    if chosen.is_empty() {
        let names: Vec<_> = kernels.iter().map(|kernel| format!("`{}`", kernel.name)).collect();
        return Err(match wanted.filter(|_| !names.is_empty()) {
            Some(name) => format!("there is no kernel `{name}`; the kernels are {}", names.join(", ")).into(),
            None => "there is no machine code to show".into(),
        });
    }
    let mut listing = Listing::new(BufWriter::new(shell::stdout()), args.explain);
    for kernel in chosen {
        listing.kernel(kernel, resources.get(&kernel.name))?;
    }
    Ok(listing.finish()?)
}

fn from_ptx(ptx: &str) -> Result<Code> {
    let assembly = internal::assemble(ptx)?;
    let mut kernels = internal::parse_listing(&internal::disassemble(&assembly.cubin)?);
    kernels.sort_by(|a, b| a.name.cmp(&b.name));
    Ok((kernels, assembly.resources()))
}

fn from_file(file: &str) -> Result<Code> {
    let bytes = shell::read(Path::new(file))?;
    let text = if bytes.contains(&0) { internal::disassemble(&bytes)? } else { String::from_utf8_lossy(&bytes).into() };
    let text = text.trim_start_matches('\u{feff}');
    let kernels = internal::parse_listing(text);
    let is_ptx = text.lines().any(|line| line.trim_start().starts_with(".version"));
    if is_ptx && kernels.iter().all(|kernel| kernel.name.is_empty()) {
        return from_ptx(text);
    }
    Ok((kernels, BTreeMap::new()))
}
