//! Keeps names legal and apart. In C the template's names and the variables can't meet; in `ptx!` they do.

use std::collections::HashSet;

use super::template::{Line, Piece, Role};

const KEYWORDS: &str = "abstract as async await become box break const continue do dyn else enum extern false final fn \
                        for gen if impl in let loop macro match mod move mut override priv pub ref return static \
                        struct trait true try type typeof unsafe unsized use virtual where while yield";

fn is_keyword(name: &str) -> bool {
    KEYWORDS.split(' ').any(|keyword| keyword == name)
}

/// A C identifier, as Rust must spell it.
pub fn identifier(name: &str) -> String {
    match name {
        "self" | "Self" | "super" | "crate" | "_" => format!("{name}_"),
        _ if is_keyword(name) => format!("r#{name}"),
        _ => name.into(),
    }
}

/// Whether declaring `declared` makes `name` a register: `t<4>` declares `t2`.
fn covers(declared: &str, is_array: bool, name: &str) -> bool {
    name.strip_prefix(declared).is_some_and(|rest| rest.is_empty() || (is_array && rest.parse::<u32>().is_ok()))
}

/// The registers and labels that `lines` declare, and whether each is an array.
fn declared(lines: &[Line]) -> Vec<(String, bool)> {
    let declarations = lines.iter().filter(|line| matches!(line.role, Role::Declaration | Role::Label));
    let name = |pair: &[Piece]| match pair {
        [Piece::Name(name), next] => Some((name.clone(), matches!(next, Piece::Text(text) if text == "<"))),
        _ => None,
    };
    declarations.flat_map(|line| line.pieces.windows(2).filter_map(name)).collect()
}

/// A name that `lines` use but don't declare, and its line.
pub fn undeclared(lines: &[Line]) -> Option<(&str, usize)> {
    let declared = declared(lines);
    let is_known = |name: &str| {
        matches!(name, "_" | "WARP_SZ")
            || (name.starts_with('%') && !ptx_isa::entries(name).is_empty())
            || declared.iter().any(|(declared, is_array)| covers(declared, *is_array, name))
    };
    lines.iter().filter(|line| line.role == Role::Instruction).find_map(|line| {
        line.pieces.iter().find_map(|piece| match piece {
            Piece::Name(name) if !is_known(name) => Some((name.as_str(), line.source)),
            _ => None,
        })
    })
}

/// The names in use in one invocation.
#[derive(Clone)]
pub struct Names(HashSet<String>);

impl Names {
    /// Renames what `lines` declare wherever Rust would take it for something else, such as one of the `variables`.
    pub fn settle(lines: &mut [Line], variables: HashSet<String>) -> Self {
        let declared = declared(lines);
        let mut taken = variables.clone();
        for piece in lines.iter().flat_map(|line| &line.pieces) {
            if let Piece::Name(name) = piece {
                taken.insert(name.clone());
            }
        }
        let mut names = Self(taken);
        for (old, is_array) in declared {
            let (first, rest) = old.split_at(1);
            let legal = format!("{first}{}", rest.replace('$', "_"));
            if legal == old && !is_keyword(&old) && !variables.iter().any(|variable| covers(&old, is_array, variable)) {
                continue;
            }
            let new = names.fresh(&legal);
            for piece in lines.iter_mut().flat_map(|line| &mut line.pieces) {
                if let Piece::Name(name) = piece
                    && covers(&old, is_array, name)
                {
                    name.replace_range(..old.len(), &new);
                }
            }
        }
        names
    }

    /// A new name that starts with `stem`.
    pub fn fresh(&mut self, stem: &str) -> String {
        let mut name = stem.to_owned();
        while is_keyword(&name) || self.0.iter().any(|taken| covers(&name, true, taken)) {
            name.push('_');
        }
        self.0.insert(name.clone());
        name
    }
}
