//! The names that an invocation declares: registers, labels and loop variables.

use std::collections::{HashMap, HashSet};

use ptx_isa::Type;

use crate::error::{Range, Result, bail};
use crate::syntax::{Arithmetic, Linear, Name};

#[derive(Clone, Copy)]
pub(super) enum Meaning {
    Registers(Registers),
    Label(usize),
    LoopValue(i128),
}

#[derive(Clone, Copy)]
pub(super) struct Registers {
    pub first: usize,
    /// `None` for a single register.
    pub len: Option<usize>,
    pub ty: Type,
    pub is_vector: bool,
}

impl Registers {
    pub fn element(self, index: usize) -> Self {
        Self { first: self.first + index, len: None, is_vector: false, ..self }
    }
}

struct Binding {
    name: Name,
    meaning: Meaning,
    depth: usize,
}

#[derive(Default)]
pub(super) struct Scopes {
    /// For each spelling, its declarations from the outermost in.
    bindings: HashMap<String, Vec<Binding>>,
    /// For each open scope, the spellings that it declares.
    open: Vec<Vec<String>>,
    pub same_names: SameNames,
}

impl Scopes {
    pub fn enter(&mut self) {
        self.open.push(Vec::new());
    }

    pub fn enter_round(&mut self, variable: Option<&Name>, value: i128) {
        self.enter();
        if let Some(variable) = variable {
            self.bind(variable, Meaning::LoopValue(value));
        }
    }

    pub fn leave(&mut self) {
        for text in self.open.pop().unwrap_or_default() {
            self.bindings.get_mut(&text).and_then(Vec::pop);
        }
    }

    pub fn declare(&mut self, name: &Name, meaning: Meaning) -> Result<()> {
        if self.innermost(&name.text).is_some_and(|binding| binding.depth == self.open.len()) {
            bail!(
                name.range,
                "`{}` is declared twice in this scope; rename one, or put it in its own `{{ }}`",
                name.text
            );
        }
        self.bind(name, meaning);
        Ok(())
    }

    fn bind(&mut self, name: &Name, meaning: Meaning) {
        let binding = Binding { name: name.clone(), meaning, depth: self.open.len() };
        self.bindings.entry(name.text.clone()).or_default().push(binding);
        if let Some(scope) = self.open.last_mut() {
            scope.push(name.text.clone());
        }
    }

    fn innermost(&self, text: &str) -> Option<&Binding> {
        self.bindings.get(text)?.last()
    }

    /// What `name` means here, unless it is Rust's. `t2` is a register of `t<4>`.
    pub fn lookup(&mut self, name: &Name) -> Option<Meaning> {
        let text = name.text.as_str();
        let mut best = self.innermost(text).map(|binding| (binding, binding.meaning));
        for split in text.trim_end_matches(|last: char| last.is_ascii_digit()).len()..text.len() {
            let (stem, digits) = text.split_at(split);
            if let Some(binding) = self.innermost(stem)
                && let Meaning::Registers(array @ Registers { len: Some(len), is_vector: false, .. }) = binding.meaning
                && let Some(index) =
                    digits.parse::<usize>().ok().filter(|index| *index < len && index.to_string() == digits)
                && best.is_none_or(|(other, _)| other.depth < binding.depth)
            {
                best = Some((binding, Meaning::Registers(array.element(index))));
            }
        }
        let (binding, meaning) = best?;
        if !binding.name.shares_context(name) {
            let declared = binding.name.clone();
            self.same_names.assume(&declared, name);
        }
        Some(meaning)
    }

    pub fn loop_value(&mut self, name: &Name) -> Option<i128> {
        if let Some(Meaning::LoopValue(value)) = self.lookup(name) { Some(value) } else { None }
    }

    pub fn fold(&mut self, arithmetic: &Arithmetic, range: Range) -> Result<Linear> {
        arithmetic.fold(None, range, &mut |name| self.loop_value(name))
    }

    /// The labels in scope.
    pub fn labels(&self) -> Vec<&str> {
        let visible = self.bindings.values().filter_map(|bindings| bindings.last());
        visible
            .filter(|binding| matches!(binding.meaning, Meaning::Label(_)))
            .map(|binding| binding.name.text.as_str())
            .collect()
    }
}

/// Equal spellings that were taken for one name, though they may come from different macros.
#[derive(Default)]
pub(super) struct SameNames {
    pub pairs: Vec<[Name; 2]>,
    seen: HashSet<String>,
}

impl SameNames {
    pub fn assume(&mut self, first: &Name, second: &Name) {
        if !first.shares_context(second)
            && self.seen.insert(format!("{:?}{:?}", first.ident.span(), second.ident.span()))
        {
            self.pairs.push([first.clone(), second.clone()]);
        }
    }
}
