//! `cargo ptx sass`.

mod gloss;
mod glossary;
mod printer;
mod truth_table;

use std::collections::BTreeMap;
use std::io::BufWriter;
use std::path::Path;

use ptx_build::internal::{self, Kernel, Resources};

use self::printer::Printer;
use crate::build::Options;
use crate::shell::{self, Result};
use crate::text;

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
    let mut printer = Printer::new(BufWriter::new(shell::stdout()), args.explain);
    for kernel in chosen {
        printer.kernel(kernel, resources.get(&kernel.name))?;
    }
    Ok(printer.finish()?)
}

fn from_ptx(ptx: &str) -> Result<Code> {
    let assembly = internal::assemble(ptx)?;
    let mut kernels = reported(internal::Listing::parse(&internal::disassemble(&assembly.cubin)?), "nvdisasm");
    kernels.sort_by(|a, b| a.name.cmp(&b.name));
    Ok((kernels, assembly.resources()))
}

fn from_file(file: &str) -> Result<Code> {
    let bytes = shell::read(Path::new(file))?;
    let text = text::decode(&bytes).map_or_else(|| internal::disassemble(&bytes), Ok)?;
    // A log of a terminal has its colours in it.
    let text = anstream::adapter::strip_str(&text).to_string();
    let listing = internal::Listing::parse(&text);
    let is_ptx = text.lines().any(|line| line.trim_start().starts_with(".version"));
    if is_ptx && listing.kernels.iter().all(|kernel| kernel.name.is_empty()) {
        return from_ptx(&text);
    }
    Ok((reported(listing, &shell::name(Path::new(file))), BTreeMap::new()))
}

/// The kernels of a listing, after a warning for each line that is left out of them.
fn reported(listing: internal::Listing, name: &str) -> Vec<Kernel> {
    // A text with no kernels is refused as a whole.
    for (line, text) in listing.unread.iter().filter(|_| !listing.kernels.is_empty()) {
        shell::warning(format_args!("{name}:{line}: this is not understood, so it is left out: {text}"));
    }
    listing.kernels
}
