//! What names stand for.

use rustc_hash::FxHashMap;

use super::tokens::{MOST_NESTING, Result, Tokens};

#[derive(Clone, Copy)]
pub(super) enum Symbol {
    /// One register or a numbered run of them. `id` tells declarations apart.
    Registers {
        id: usize,
        bits: u32,
        len: usize,
    },
    /// A global or constant variable, or a kernel's parameter.
    Address(u64),
    /// One of the module's shared variables.
    Shared(usize),
    /// A variable or a parameter in the function's local frame.
    Frame {
        offset: usize,
        size: usize,
    },
    Function(usize),
    /// A variable that another module would have to define.
    External,
    /// A label, at this step.
    Label(usize),
    /// The label of a `.branchtargets`, by its index.
    Targets(usize),
    /// The label of a `.callprototype` or a `.calltargets`.
    Prototype,
}

#[derive(Default)]
struct Scope<'a> {
    parent: usize,
    depth: usize,
    names: FxHashMap<&'a str, Symbol>,
    /// The `%r` of `%r<8>`, with the count.
    runs: FxHashMap<&'a str, (Symbol, u64)>,
}

/// The module's scope, and those of the function that is being read. They last to its end, as labels may come late.
pub(super) struct Scopes<'a> {
    all: Vec<Scope<'a>>,
    pub current: usize,
}

impl<'a> Scopes<'a> {
    pub fn new() -> Self {
        Self { all: vec![Scope::default()], current: 0 }
    }

    pub fn open(&mut self, tokens: &Tokens) -> Result {
        let depth = self.all[self.current].depth + 1;
        if depth > MOST_NESTING {
            return tokens.error(format!("braces may be nested at most {MOST_NESTING} deep"));
        }
        self.all.push(Scope { parent: self.current, depth, ..Scope::default() });
        self.current = self.all.len() - 1;
        Ok(())
    }

    pub fn close(&mut self) {
        self.current = self.all[self.current].parent;
    }

    /// Forgets all but the module's scope.
    pub fn leave_function(&mut self) {
        self.all.truncate(1);
        self.current = 0;
    }

    pub fn declare(&mut self, name: &'a str, symbol: Symbol, tokens: &Tokens) -> Result {
        match self.all[self.current].names.insert(name, symbol) {
            None | Some(Symbol::External) => Ok(()),
            Some(_) => tokens.error(format!("`{name}` is declared twice")),
        }
    }

    pub fn declare_run(&mut self, prefix: &'a str, count: u64, symbol: Symbol, tokens: &Tokens) -> Result {
        match self.all[self.current].runs.insert(prefix, (symbol, count)) {
            None => Ok(()),
            Some(_) => tokens.error(format!("`{prefix}<…>` is declared twice")),
        }
    }

    /// What `name` stands for here, and its number if it is one of a run.
    pub fn find(&self, name: &str) -> Option<(Symbol, u64)> {
        self.find_from(self.current, name)
    }

    pub fn find_from(&self, mut index: usize, name: &str) -> Option<(Symbol, u64)> {
        let stem = name.trim_end_matches(|last: char| last.is_ascii_digit()).len().max(name.len().saturating_sub(10));
        loop {
            let scope = &self.all[index];
            let in_run = |cut: usize| {
                let (&(symbol, count), number) = (scope.runs.get(name.get(..cut)?)?, name[cut..].parse().ok()?);
                (number < count).then_some((symbol, number))
            };
            let found =
                scope.names.get(name).map(|&symbol| (symbol, 0)).or_else(|| (stem..name.len()).find_map(in_run));
            if found.is_some() || index == 0 {
                return found;
            }
            index = scope.parent;
        }
    }
}
