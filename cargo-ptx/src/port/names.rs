//! Keeps names legal and apart. In C the template's names and the variables can't meet; in `ptx!` they do.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::keywords::is_keyword;
use super::template::{Line, LineKind, Piece};

/// Each way to read `name` as an element of an array, as `t12` is of `t<16>` or of `t1<4>`.
fn array_names(name: &str) -> impl Iterator<Item = &str> {
    let shortest = name.trim_end_matches(|c: char| c.is_ascii_digit()).len();
    (shortest..name.len()).rev().take(u32::MAX.ilog10() as usize).map(|end| &name[..end])
}

/// The registers and labels that some lines declare, and whether each is an array.
pub struct Declared(BTreeMap<String, bool>);

impl Declared {
    pub fn by(lines: &[Line]) -> Self {
        let mut declared = BTreeMap::new();
        for (name, is_array) in lines.iter().flat_map(Line::declarations) {
            *declared.entry(name.to_owned()).or_default() |= is_array;
        }
        Self(declared)
    }

    /// The declared name that makes `name` a register: `t<4>` declares `t2`.
    fn declaration_of<'a>(&self, name: &'a str) -> Option<&'a str> {
        let own = self.0.contains_key(name).then_some(name);
        own.or_else(|| array_names(name).find(|array| self.0.get(*array) == Some(&true)))
    }

    pub fn covers(&self, name: &str) -> bool {
        self.declaration_of(name).is_some()
    }
}

/// A name that `lines` use but don't declare, and its line.
pub fn undeclared(lines: &[Line]) -> Option<(&str, usize)> {
    let declared = Declared::by(lines);
    let is_known = |name: &str| {
        matches!(name, "_" | "WARP_SZ")
            || (name.starts_with('%') && !ptx_isa::entries(name).is_empty())
            || declared.covers(name)
    };
    let mut instructions = lines.iter().filter(|line| line.kind == LineKind::Instruction);
    instructions.find_map(|line| Some((line.names().find(|name| !is_known(name))?, line.source)))
}

/// The names in use in one invocation, and those of the arrays that they could be taken for elements of.
#[derive(Clone, Default)]
pub struct Names(HashSet<String>);

impl Names {
    /// Renames what `lines` declare wherever Rust would take it for something else, such as one of the `variables`.
    pub fn rename_clashes(lines: &mut [Line], variables: &HashSet<String>) -> Self {
        let mut names = Self::default();
        variables
            .iter()
            .map(String::as_str)
            .chain(lines.iter().flat_map(Line::names))
            .for_each(|name| names.take(name));

        let declared = Declared::by(lines);
        let shadowing: HashSet<&str> = variables.iter().filter_map(|name| declared.declaration_of(name)).collect();
        let mut renamed = HashMap::new();
        for old in declared.0.keys() {
            let (first, rest) = old.split_at(1);
            let legal = format!("{first}{}", rest.replace('$', "_"));
            if legal != *old || is_keyword(old) || shadowing.contains(old.as_str()) {
                renamed.insert(old.as_str(), names.fresh(&legal));
            }
        }
        for piece in lines.iter_mut().flat_map(|line| &mut line.pieces) {
            if let Piece::Name(name) = piece
                && let Some((old, new)) = declared.declaration_of(name).and_then(|old| renamed.get_key_value(old))
            {
                *name = format!("{new}{}", &name[old.len()..]);
            }
        }
        names
    }

    fn take(&mut self, name: &str) {
        self.0.extend(array_names(name).chain([name]).map(String::from));
    }

    /// A new name that starts with `stem`.
    pub fn fresh(&mut self, stem: &str) -> String {
        let mut name = stem.to_owned();
        while is_keyword(&name) || self.0.contains(&name) {
            name.push('_');
        }
        self.take(&name);
        name
    }
}
