//! A module's functions and variables.

use std::ops::Range;
use std::sync::Arc;

use ptx_model::geometry::ThreadId;
use ptx_model::ops::Lanes;
use rustc_hash::FxHashMap;

use super::lines::{Lines, Site};
use super::step::{Instruction, Passed, Step};
use crate::error::Place;
use crate::memory::{Global, SharedVariable, window};
use crate::registers::{Register, Registers, Source};

/// A parameter of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    /// Its name in the PTX.
    pub name: String,
    /// Where it starts among the bytes of all.
    pub offset: usize,
    /// Its bytes.
    pub size: usize,
}

/// What a kernel says about its launches.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Directives {
    /// The product of `.maxntid`.
    pub max_threads: Option<u32>,
    /// `.reqntid`.
    pub block: Option<[u32; 3]>,
    /// `.reqnctapercluster`.
    pub cluster: Option<[u32; 3]>,
    /// `.maxclusterrank`.
    pub max_cluster_blocks: Option<u32>,
    /// `.explicitcluster`.
    pub explicit_cluster: bool,
}

/// The functions that a GPU's driver provides.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Builtin {
    Printf,
    Malloc,
    Free,
    AssertFail,
}

impl Builtin {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "vprintf" => Some(Self::Printf),
            "malloc" => Some(Self::Malloc),
            "free" => Some(Self::Free),
            "__assertfail" => Some(Self::AssertFail),
            _ => None,
        }
    }
}

#[derive(Default)]
pub(crate) struct Function {
    pub name: String,
    pub is_kernel: bool,
    /// A kernel's.
    pub parameters: Vec<Parameter>,
    pub directives: Directives,
    pub is_address_taken: bool,
    pub body: Option<Body>,
    /// What it is if it has no body.
    pub builtin: Option<Builtin>,
    /// The function that it is another name for.
    pub alias: Option<usize>,
}

impl Function {
    pub fn is_launchable(&self) -> bool {
        self.is_kernel && self.body.is_some()
    }
}

#[derive(Default)]
pub(crate) struct Body {
    /// Its first step, and the one after its last.
    pub start: usize,
    pub end: usize,
    /// The steps before this one write values that a kernel keeps, and that are the same in each cluster.
    pub after_preamble: usize,
    pub registers: usize,
    /// The registers of 32 bits, if it has a `wgmma`, whose results may be in any of them.
    pub words: Vec<Register>,
    /// The size and the alignment of its local frame.
    pub frame: (usize, usize),
    pub arguments: Vec<Passed>,
    pub results: Vec<Passed>,
    /// The functions that it calls by name.
    pub callees: Vec<usize>,
    pub calls_indirectly: bool,
    pub shared_variables: Vec<usize>,
    /// Why it can't be run.
    pub unmodelled: Option<String>,
}

pub(crate) struct Program {
    pub device: Arc<Global>,
    pub text: String,
    pub target: String,
    pub functions: Vec<Function>,
    /// Those of all functions.
    pub steps: Vec<Step>,
    /// One for each step.
    pub sites: Vec<Site>,
    pub lines: Lines,
    pub constants: Vec<Lanes>,
    pub globals: FxHashMap<String, Range<u64>>,
    pub shared_variables: Vec<SharedVariable>,
}

impl Program {
    pub fn new(device: Arc<Global>, text: String) -> Self {
        let (target, functions, steps, sites, lines, globals, shared_variables) = Default::default();
        Self {
            device,
            text,
            target,
            functions,
            steps,
            sites,
            lines,
            constants: vec![[0; 32]],
            globals,
            shared_variables,
        }
    }

    /// The function that has this index, or the one that it is an alias of.
    pub fn resolve(&self, index: usize) -> Option<usize> {
        self.functions.get(index).map(|function| function.alias.unwrap_or(index))
    }

    /// The value of a source that is no register.
    #[inline]
    pub fn constant(&self, source: Source) -> Option<u64> {
        source.register().is_none().then(|| Registers { frame: &mut [], constants: &self.constants }.read(source)[0])
    }

    /// Where a `ld.param` reads among the kernel's parameters, if it names one of them.
    pub fn parameter_offset(&self, load: &Instruction) -> Option<usize> {
        load.address(self.constant(load.inputs[0])?).checked_sub(window::PARAMETERS).map(|offset| offset as usize)
    }

    /// A thread at a step, which it has reached through the calls at the steps `callers`, innermost first.
    pub fn place(&self, thread: ThreadId, note: String, step: usize, callers: impl Iterator<Item = usize>) -> Place {
        const MOST_SOURCE_LINES: usize = 12;
        const LONGEST_INSTRUCTION: usize = 120;
        let Site { line, ref text, .. } = self.sites[step];
        let words: Vec<&str> = self.text[text.start as usize..text.end as usize].split_whitespace().collect();
        let mut instruction = words.join(" ");
        if let Some((cut, _)) = instruction.char_indices().nth(LONGEST_INSTRUCTION) {
            instruction.replace_range(cut.., "…");
        }
        let lines = [step].into_iter().chain(callers).flat_map(|step| self.lines.chain(self.sites[step].location));
        Place { thread, note, instruction, line, source: lines.take(MOST_SOURCE_LINES).collect() }
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        for variable in self.globals.values() {
            self.device.free_variable(variable.start).expect("only its module frees a variable");
        }
    }
}
