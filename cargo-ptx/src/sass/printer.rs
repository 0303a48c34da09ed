//! Laying kernels out for reading.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};
use std::path::Path;

use clap::builder::styling::{AnsiColor, Style};
use ptx_build::internal::{Instruction, Kernel, Location, Resources};

use super::{gloss, glossary};
use crate::text;

const HEADING: Style = Style::new().bold();
const SOURCE: Style = AnsiColor::Cyan.on_default();
const GLOSS: Style = AnsiColor::Green.on_default();
const DETAIL: Style = Style::new().dimmed();

/// Writes kernels one after another, and remembers what it has explained.
pub struct Printer<W> {
    out: W,
    explain: bool,
    sources: HashMap<String, Vec<String>>,
    /// Mnemonics, with how many parts each was taken into.
    explained: HashSet<(String, usize)>,
    notation: HashSet<&'static str>,
}

impl<W: Write> Printer<W> {
    pub fn new(out: W, explain: bool) -> Self {
        Self { out, explain, sources: HashMap::new(), explained: HashSet::new(), notation: HashSet::new() }
    }

    pub fn kernel(&mut self, kernel: &Kernel, resources: Option<&Resources>) -> io::Result<()> {
        if !kernel.name.is_empty() {
            let mut facts = vec![counted(kernel.instructions.len(), "instruction")];
            facts.extend(resources.into_iter().flat_map(describe));
            let target = kernel.target.as_ref().map(|target| format!(" ({target})")).unwrap_or_default();
            writeln!(self.out, "{HEADING}{}{HEADING:#}{target}: {}", kernel.name, facts.join(", "))?;
        }
        let mut shown = None;
        for instruction in &kernel.instructions {
            if let Some(location) = instruction.source.as_ref().filter(|&location| shown != Some(location)) {
                self.source_line(location)?;
                shown = Some(location);
            }
            for label in instruction.labels.iter().filter(|&label| *label != kernel.name) {
                writeln!(self.out, "  {label}:")?;
            }
            self.instruction(instruction)?;
        }
        writeln!(self.out)
    }

    /// Ends with the notation that the explained instructions used.
    pub fn finish(mut self) -> io::Result<()> {
        if !self.notation.is_empty() {
            writeln!(self.out, "{HEADING}Notation{HEADING:#}")?;
        }
        let definitions = glossary::set("notation").into_iter().flat_map(|set| &set.definitions);
        for definition in definitions.filter(|definition| self.notation.contains(definition.key)) {
            writeln!(self.out, "    {:<13} {}", definition.symbol, definition.meaning)?;
        }
        self.out.flush()
    }

    fn source_line(&mut self, Location { file, line }: &Location) -> io::Result<()> {
        let lines = self.sources.entry(file.clone()).or_insert_with(|| {
            let text = Path::new(file).is_file().then(|| text::decode(&std::fs::read(file).ok()?)).flatten();
            text.unwrap_or_default().lines().map(|line| line.trim().to_owned()).collect()
        });
        let text = line.checked_sub(1).and_then(|index| lines.get(index)).map_or("", String::as_str);
        let heading = format!("{}:{line}  {text}", short_path(file.as_ref()).display());
        writeln!(self.out, "{SOURCE}{}{SOURCE:#}", heading.trim_end())
    }

    fn instruction(&mut self, instruction: &Instruction) -> io::Result<()> {
        let address = instruction.address.map(|address| format!("{address:04x}  ")).unwrap_or_default();
        write!(self.out, "    {DETAIL}{address}{DETAIL:#}")?;
        if !self.explain {
            return writeln!(self.out, "{instruction}");
        }
        let gloss = gloss::gloss(instruction);
        writeln!(self.out, "{instruction:<46} {GLOSS}// {}{GLOSS:#}", gloss.line)?;
        self.notation.extend(gloss::notation(instruction).map(|definition| definition.key));
        // An opcode alone would only repeat the line.
        if gloss.parts.len() > 1 && self.explained.insert((instruction.mnemonic.clone(), gloss.parts.len())) {
            let width = gloss.parts.iter().map(|(part, _)| part.len()).max().unwrap_or_default();
            for (part, meaning) in &gloss.parts {
                writeln!(self.out, "{:14}{DETAIL}{part:<width$}  {meaning}{DETAIL:#}", "")?;
            }
        }
        Ok(())
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn describe(&Resources { registers, shared, stack, spill_stores, spill_loads }: &Resources) -> [String; 4] {
    let bytes = |count, what| if count == 0 { format!("no {what}") } else { format!("{count} bytes of {what}") };
    let spills = match spill_stores + spill_loads {
        0 => "no spills".to_owned(),
        _ => format!("spills of {spill_stores} bytes stored and {spill_loads} loaded"),
    };
    [counted(registers as usize, "register"), bytes(shared, "shared memory"), bytes(stack, "stack"), spills]
}

/// From the current folder if it is inside, or else from its crate's: `core/src/ptr/mod.rs`.
fn short_path(file: &Path) -> &Path {
    let here = std::env::current_dir().ok();
    let above_crate = file.ancestors().find(|folder| folder.ends_with("src")).and_then(|src| src.ancestors().nth(2));
    [here.as_deref(), above_crate].into_iter().flatten().find_map(|base| file.strip_prefix(base).ok()).unwrap_or(file)
}
