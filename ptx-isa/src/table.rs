//! The table's files, indexed by opcode. An entry is parsed only when it is first asked for.

use std::sync::{LazyLock, OnceLock};

use crate::notation::{self, Body};
use crate::{Form, Mismatch, Row, diagnose};

macro_rules! files {
    ($($name:literal)*) => {
        &[$(($name, include_str!(concat!("../table/", $name, ".isa")))),*]
    };
}

const FILES: &[(&str, &str)] = files! {
    "integer" "carry" "logic" "compare" "float" "half" "convert" "video" "sparse"
    "move" "load_store" "cache" "atomic" "multimem" "async_copy" "tensor_copy" "fabric" "texture" "surface"
    "control" "barrier" "mbarrier" "cluster" "warp"
    "wmma" "mma" "wgmma" "tcgen05"
    "special_registers"
};

static FAMILIES: LazyLock<Vec<Family>> =
    LazyLock::new(|| FILES.iter().map(|&(file, text)| Family::split(file, text)).collect());

type Opcode = (&'static str, Vec<&'static Entry>);

/// Each opcode with its entries, in alphabetical order.
static BY_OPCODE: LazyLock<Vec<Opcode>> = LazyLock::new(|| {
    let mut index = Vec::new();
    for family in families() {
        for entry in &family.entries {
            for name in &entry.names {
                let opcode = name.split('.').next().unwrap_or(name);
                let place = search(&index, opcode).unwrap_or_else(|place| {
                    index.insert(place, (opcode, Vec::new()));
                    place
                });
                let entries = &mut index[place].1;
                if !entries.last().is_some_and(|last| std::ptr::eq(*last, entry)) {
                    entries.push(entry);
                }
            }
        }
    }
    index
});

fn search(index: &[Opcode], opcode: &str) -> Result<usize, usize> {
    index.binary_search_by(|known| known.0.cmp(opcode))
}

/// One file of the table.
pub struct Family {
    /// The file's name, without its folder and extension.
    pub file: &'static str,
    /// The file's heading.
    pub title: &'static str,
    /// Its entries, in order.
    pub entries: Vec<Entry>,
}

impl Family {
    fn split(file: &'static str, text: &'static str) -> Self {
        let mut sections = text.split("\n== ");
        let head = sections.next().unwrap_or_default();
        let (title, preamble) = head.split_once('\n').unwrap_or((head, ""));
        let entry = |section: &'static str| {
            let (heading, text) = section.split_once('\n').unwrap_or((section, ""));
            let mut names = Vec::new();
            for name in heading.split_whitespace() {
                notation::expand(name, &mut names);
            }
            Entry { names, file, preamble, text, body: OnceLock::new() }
        };
        Self { file, title: title.trim_start_matches("= ").trim_end(), entries: sections.map(entry).collect() }
    }
}

/// An instruction or a special register, much as one section of the manual describes it.
pub struct Entry {
    /// The names that its mnemonics start with, such as `mul.wide`. The modifiers after a name come in any order.
    pub names: Vec<String>,
    /// The [`Family::file`] that holds it.
    pub file: &'static str,
    preamble: &'static str,
    text: &'static str,
    body: OnceLock<Body>,
}

impl Entry {
    fn body(&self) -> &Body {
        // A test parses the whole table, so users never see this panic.
        self.body.get_or_init(|| {
            notation::parse(&self.names, self.preamble, self.text)
                .unwrap_or_else(|error| panic!("{}.isa, entry `{}`: {error}", self.file, self.names[0]))
        })
    }

    /// What it does, in a sentence.
    pub fn about(&self) -> &'static str {
        self.body().about
    }

    /// Why `ptx!` refuses it, if it does.
    pub fn refusal(&self) -> Option<&'static str> {
        self.body().refusal
    }

    /// Its syntax lines.
    pub fn rows(&self) -> &[Row] {
        &self.body().rows
    }
}

/// The whole table.
pub fn families() -> &'static [Family] {
    &FAMILIES
}

/// The entries for an opcode such as `add`, or a special register such as `%tid`.
pub fn entries(opcode: &str) -> &'static [&'static Entry] {
    search(&BY_OPCODE, opcode).map_or(&[], |place| &BY_OPCODE[place].1)
}

pub(crate) fn opcodes() -> impl Iterator<Item = &'static str> {
    BY_OPCODE.iter().map(|known| known.0)
}

pub(crate) fn rows(opcode: &str) -> Vec<&'static Row> {
    entries(opcode).iter().flat_map(|entry| entry.rows()).collect()
}

/// The forms of a mnemonic, given as its words without the dots. There is at least one.
///
/// A special register is looked up the same way, as `["%tid", "x"]`. Its value is the one operand of each form.
///
/// # Errors
///
/// If PTX has no such mnemonic, the error names the word at fault and says what to write.
pub fn lookup(words: &[&str]) -> Result<Vec<Form>, Mismatch> {
    let opcode = words.first().copied().unwrap_or_default();
    let forms: Vec<Form> = rows(opcode).iter().flat_map(|row| row.forms(words)).collect();
    if forms.is_empty() { Err(diagnose::mismatch(opcode, words)) } else { Ok(forms) }
}
