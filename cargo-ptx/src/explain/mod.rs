//! `cargo ptx explain`.

mod cycles;
mod example;
mod facts;

use std::io::{self, Write};

use clap::builder::styling::Style;
use ptx_isa::{Entry, Form, Row};

use crate::shell::{self, Result};

/// Show an instruction's operands, Rust types, effects and cost
#[derive(clap::Args)]
pub struct Args {
    /// A mnemonic such as `mad.wide.u32`, a special register such as `%tid.x`, or an opcode such as `mad`
    name: String,
}

const BOLD: Style = Style::new().bold();

/// A row with more mnemonics than this is listed as its syntax line.
const MOST_SPELLED: usize = 16;

pub fn run(args: Args) -> Result {
    // People paste whole instructions, and CUDA C doubles the `%`.
    let name = args.name.split([' ', '\t', ';']).find(|word| !word.is_empty() && !word.starts_with('@'));
    let mut name = name.ok_or("name an instruction, as in `cargo ptx explain mad.wide.u32`")?.replace("%%", "%");
    let is_known = |name: &str| !ptx_isa::entries(name.split('.').next().unwrap_or(name)).is_empty();
    if !is_known(&name) && is_known(&format!("%{name}")) {
        name.insert(0, '%');
    }
    let words: Vec<&str> = name.split('.').collect();
    let entries = || ptx_isa::entries(words[0]).iter().copied();
    let begins = |entry: &&Entry| entry.names.iter().any(|known| format!("{known}.").starts_with(&format!("{name}.")));
    let begun: Vec<&Entry> = entries().filter(begins).filter(|entry| entry.refusal().is_none()).collect();
    let out = &mut shell::stdout();
    match ptx_isa::lookup(&words) {
        Err(mismatch) if begun.is_empty() => return Err(mismatch.message.into()),
        Err(_) => list(out, &begun, &words)?,
        Ok(forms) => {
            let has_it = |entry: &&Entry| entry.rows().iter().any(|row| !row.forms(&words).is_empty());
            describe(out, entries().find(has_it).map_or("", Entry::about), &forms)?;
            // `bra` and `%tid` are whole, and also begin longer mnemonics.
            let is_longer = |row: &Row| row.choices.len() > words.len();
            if begun.iter().flat_map(|entry| entry.rows()).any(is_longer) {
                writeln!(out)?;
                list(out, &begun, &words)?;
            }
        }
    }
    Ok(())
}

fn describe(out: &mut impl Write, about: &str, forms: &[Form]) -> io::Result<()> {
    writeln!(out, "{BOLD}{}{BOLD:#}: {about}", forms[0].mnemonic)?;
    for alike in forms.chunk_by(|a, b| facts::summary(a) == facts::summary(b)) {
        for form in alike {
            writeln!(out, "\n    {BOLD}{}{BOLD:#}", example::invocation(form, forms.len() > 1))?;
            if !form.operands.is_empty() {
                table(out, &facts::operands(form))?;
            }
        }
        table(out, &facts::summary(&alike[0]))?;
    }
    Ok(())
}

fn table<const N: usize>(out: &mut impl Write, rows: &[[String; N]]) -> io::Result<()> {
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or_default());
    writeln!(out)?;
    rows.iter().try_for_each(|row| {
        let line: String = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        writeln!(out, "    {}", line.trim_end())
    })
}

/// Lists the mnemonics of `entries` that start with `words`.
fn list(out: &mut impl Write, entries: &[&Entry], words: &[&str]) -> io::Result<()> {
    let mut example = None;
    for entry in entries {
        writeln!(out, "{BOLD}{}{BOLD:#}", entry.about())?;
        for row in entry.rows().iter().filter(|row| words.iter().all(|word| row.knows(word))) {
            let mut mnemonics: Vec<_> =
                row.mnemonics().filter(|mnemonic| mnemonic.starts_with(words)).take(MOST_SPELLED + 1).collect();
            mnemonics.sort();
            example = example.or(mnemonics.iter().map(|mnemonic| mnemonic.join(".")).min_by_key(String::len));
            if mnemonics.len() > MOST_SPELLED {
                syntax(out, row)?;
                continue;
            }
            for form in mnemonics.iter().flat_map(|mnemonic| row.forms(mnemonic)) {
                writeln!(out, "    {form}")?;
            }
        }
        writeln!(out)?;
    }
    example.map_or(Ok(()), |example| writeln!(out, "For more, name one: cargo ptx explain {example}"))
}

fn syntax(out: &mut impl Write, row: &Row) -> io::Result<()> {
    writeln!(out, "    {row}")?;
    let mut shown = Vec::new();
    for choice in &row.choices {
        if let Some(name) = choice.abbreviation().filter(|name| !shown.contains(name)) {
            shown.push(name);
            writeln!(out, "        <{name}>: {}", choice.words.join(" "))?;
        }
    }
    Ok(())
}
