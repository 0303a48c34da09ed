//! `cargo ptx port`.
//!
//! [`source`] finds the statements, and [`template`] and [`expression`] read their PTX and their C. [`translate`] asks
//! the checker what each operand is for, lets [`operand`] spell it in Rust, and checks the result.

mod constraint;
mod copies;
mod expression;
mod layout;
mod names;
mod operand;
mod rust;
mod source;
mod template;
mod translate;

use std::io::{self, IsTerminal, Write};
use std::ops::Range;
use std::path::PathBuf;

use ptx_isa::Target;

use self::source::Statement;
use self::translate::{Port, translate};
use crate::shell::{self, Result};

/// Print each `asm` statement of CUDA C source as a `ptx!` invocation
#[derive(clap::Args)]
pub struct Args {
    /// Source files or headers; `-` is standard input
    #[arg(value_name = "FILE", default_value = "-")]
    files: Vec<PathBuf>,
    /// Also report the instructions that this GPU lacks
    #[arg(long)]
    arch: Option<Target>,
}

/// Something to say about a line of the C source.
#[derive(Clone, Debug, PartialEq)]
struct Remark {
    line: usize,
    text: String,
}

impl Remark {
    fn new(line: usize, text: impl Into<String>) -> Self {
        Self { line, text: text.into() }
    }
}

/// How far back a statement looks for the start of its carry chain or scope, in invocations.
const LONGEST_REACH: usize = 32;

pub fn run(args: Args) -> Result {
    let (mut total, mut failed) = (0, 0);
    let out = &mut shell::stdout();
    for file in &args.files {
        let name = if file.as_os_str() == "-" { "<stdin>".into() } else { file.display().to_string() };
        let name = name.replace(char::is_control, " ");
        let bytes = shell::read(file)?;
        let text = encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n").replace('\r', "\n");
        let statements = source::statements(&text);
        if statements.is_empty() {
            shell::warning(format_args!("there is no `asm` statement in {name}"));
        }
        for (range, port) in translate_all(&statements, args.arch) {
            if total > 0 {
                writeln!(out)?;
            }
            total += range.len();
            failed += if port.errors.is_empty() { 0 } else { range.len() };
            print(out, &name, &statements[range], &port)?;
        }
    }
    if failed > 0 { Err(format!("{failed} of {total} `asm` statements need your attention").into()) } else { Ok(()) }
}

/// Translates each statement alone if it can be, and else together with as few of those just before it as it needs.
fn translate_all(statements: &[Statement], target: Option<Target>) -> Vec<(Range<usize>, Port)> {
    let mut ports: Vec<(Range<usize>, Port)> = Vec::new();
    for end in 1..=statements.len() {
        let (mut range, mut port) = (end - 1..end, translate(&statements[end - 1..end], target));
        let mut is_fragment = port.is_fragment;
        for (index, (earlier, _)) in ports.iter().enumerate().rev().take(LONGEST_REACH) {
            if !is_fragment || !statements[earlier.end].follows_another {
                break;
            }
            let joined = translate(&statements[earlier.start..end], target);
            is_fragment = joined.is_fragment;
            if joined.is_checked {
                (range, port) = (earlier.start..end, joined);
                ports.truncate(index);
                break;
            }
        }
        ports.push((range, port));
    }
    ports
}

fn print(out: &mut impl Write, file: &str, statements: &[Statement], port: &Port) -> io::Result<()> {
    match (statements[0].line, statements.len()) {
        (line, 1) => writeln!(out, "// {file}:{line}")?,
        (line, count) => writeln!(out, "// {file}:{line}: {count} statements that must be one block")?,
    }
    for Remark { line, text } in &port.errors {
        comment(out, &format!("error: line {line}: {text}"))?;
        // A terminal would show it twice.
        if !io::stdout().is_terminal() {
            shell::error(format_args!("{file}:{line}: {text}"));
        }
    }
    port.notes.iter().try_for_each(|note| comment(out, note))?;
    if port.is_checked { writeln!(out, "{}", port.code) } else { comment(out, &port.code) }
}

fn comment(out: &mut impl Write, text: &str) -> io::Result<()> {
    text.lines().try_for_each(|line| writeln!(out, "// {line}"))
}
