//! The part of `docs/instructions.md` that comes from the table.

use std::fmt::Write;

use fastrand::Rng;
use ptx_isa::{Entry, Target, Targets, families};

use crate::{Deliberate, RELEASES, mnemonics};

/// The deliberate differences, then a section for each family.
pub fn generated_page() -> String {
    let mut page = String::from("## Deliberate differences from ptxas\n\n");
    Deliberate::load(RELEASES[0]).reasons().iter().for_each(|reason| writeln!(page, "- {reason}").unwrap());

    for family in families() {
        let table = format!("../ptx-isa/table/{}.isa", family.file);
        writeln!(page, "\n## [{}]({table})\n\n| Name | Lowest target | Meaning |\n|---|---|---|", family.title)
            .unwrap();
        for entry in &family.entries {
            let (targets, about) = match entry.refusal() {
                Some(reason) => ("refused".into(), format!("{} Not allowed in `ptx!`: {reason}.", entry.about())),
                None => (lowest_targets(entry), entry.about().to_owned()),
            };
            writeln!(page, "| {} | {targets} | {} |", names(entry), about.replace('|', "\\|")).unwrap();
        }
    }
    page
}

/// The entry's names, with a numbered run cut to its ends.
fn names(entry: &Entry) -> String {
    let outline = |name: &str| (name.len().min(6), name.replace(|character: char| character.is_ascii_digit(), ""));
    let runs = entry.names.chunk_by(|a, b| outline(a) == outline(b)).map(|run| match run {
        [first, _, .., _, last] => format!("`{first}` to `{last}`"),
        _ => format!("`{}`", run.join("`, `")),
    });
    runs.collect::<Vec<_>>().join(", ")
}

/// The lowest targets that have any form of `entry`.
fn lowest_targets(entry: &'static Entry) -> String {
    let mut having: Vec<Target> = Vec::new();
    for row in entry.rows() {
        for picks in mnemonics::choose(row, 50, true, |_| true, &mut Rng::with_seed(0)) {
            having.extend(row.forms(&mnemonics::spell(row, &picks)).iter().flat_map(|form| form.targets.lowest()));
        }
    }
    Targets::implying(&having).lowest().iter().map(Target::to_string).collect::<Vec<_>>().join(", ")
}
