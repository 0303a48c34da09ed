//! `cargo ptx port`.
//!
//! [`source`] finds the statements, and [`template`] and [`expression`] read their PTX and their C. [`groups`] says
//! which of them must share an invocation. [`translate`] asks the checker what each operand is for, lets [`operand`]
//! spell it in Rust, and checks the result.

mod constraint;
mod copies;
mod expression;
mod groups;
mod integers;
mod keywords;
mod layout;
mod names;
mod operand;
mod remark;
mod rust;
mod source;
mod spliced;
mod template;
mod translate;

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use ptx_isa::Target;

use self::remark::Remark;
use self::source::Statement;
use self::translate::{Translation, translate};
use crate::shell::{self, Result};
use crate::text;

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

pub fn run(args: Args) -> Result {
    let (mut total, mut failed) = (0, 0);
    let out = &mut shell::stdout();
    for file in &args.files {
        let name = shell::name(file);
        let text = text::decode(&shell::read(file)?).ok_or_else(|| format!("{name} is not text; save it as UTF-8"))?;
        let statements = source::statements(&text);
        if statements.is_empty() {
            shell::warning(format_args!("there is no `asm` statement in {name}"));
        }
        for group in groups::of(&statements) {
            if total > 0 {
                writeln!(out)?;
            }
            let translation = translate(group, args.arch);
            total += group.len();
            failed += if translation.errors.is_empty() { 0 } else { group.len() };
            print(out, &name, group, &translation)?;
        }
    }
    if failed > 0 { Err(format!("{failed} of {total} `asm` statements need your attention").into()) } else { Ok(()) }
}

fn print(out: &mut impl Write, file: &str, statements: &[Statement], translation: &Translation) -> io::Result<()> {
    match (statements[0].line, statements.len()) {
        (line, 1) => writeln!(out, "// {file}:{line}")?,
        (line, count) => writeln!(out, "// {file}:{line}: {count} statements that must be one block")?,
    }
    for Remark { line, text } in &translation.errors {
        comment(out, &format!("error: line {line}: {text}"))?;
        // A terminal would show it twice.
        if !io::stdout().is_terminal() {
            shell::error(format_args!("{file}:{line}: {text}"));
        }
    }
    translation.notes.iter().try_for_each(|note| comment(out, note))?;
    if translation.is_checked { writeln!(out, "{}", translation.code) } else { comment(out, &translation.code) }
}

fn comment(out: &mut impl Write, text: &str) -> io::Result<()> {
    text.lines().try_for_each(|line| writeln!(out, "// {line}"))
}
