//! The program and the function that are being read.

use std::rc::Rc;

use ptx_isa::{Form, Target};
use rustc_hash::FxHashMap;

use super::scopes::{Scopes, Symbol};
use super::tokens::{Result, Tokens};
use crate::memory::{Locals, window};
use crate::program::{Action, Body, Guard, Program, Site, Step};
use crate::registers::{Register, Source};

/// The most registers that one function may use. Each takes 256 bytes in each warp that runs it.
const MOST_REGISTERS: usize = 1 << 17;

/// A label that a step needs, and that may come later.
pub(super) struct Jump<'a> {
    pub step: usize,
    pub label: &'a str,
    pub scope: usize,
    pub line: u32,
}

/// What is known of the function so far.
#[derive(Default)]
pub(super) struct Draft<'a> {
    pub body: Body,
    pub jumps: Vec<Jump<'a>>,
    /// Each `.branchtargets`, with its scope.
    pub targets: Vec<(Vec<&'a str>, usize)>,
    /// The end of the variables that are in scope, in the local frame.
    pub frame_top: usize,
    pub declarations: usize,
    pub has_wgmma: bool,
    /// A register gets its place when it is first used, by its declaration, its number and its element.
    places: FxHashMap<(usize, u64, usize), Register>,
    /// Registers for the steps that prepare an instruction's operands, and how many of them it has taken.
    temporaries: Vec<Register>,
    temporaries_taken: usize,
}

pub(super) struct Builder<'a> {
    pub program: Program,
    pub scopes: Scopes<'a>,
    pub draft: Draft<'a>,
    /// The module's target, if the table knows it.
    pub target: Option<Target>,
    /// That of the steps that are being added.
    pub site: Site,
    /// The table's forms of each mnemonic that has been met.
    pub forms: FxHashMap<String, Rc<[Form]>>,
    constants: FxHashMap<u64, Source>,
}

impl Builder<'_> {
    pub fn new(program: Program) -> Self {
        let (draft, target, site, forms, constants) = Default::default();
        Self { program, scopes: Scopes::new(), draft, target, site, forms, constants }
    }

    pub fn constant(&mut self, value: u64) -> Source {
        *self.constants.entry(value).or_insert_with(|| {
            self.program.constants.push([value; 32]);
            Source::constant(self.program.constants.len() as u32 - 1)
        })
    }

    /// The place of a register of `bits` bits. One of 128 bits takes the next place too.
    pub fn register(&mut self, key: (usize, u64, usize), bits: u32) -> Register {
        let Draft { places, body, .. } = &mut self.draft;
        *places.entry(key).or_insert_with(|| {
            let register = Register(body.registers as u32);
            body.registers += bits.div_ceil(64) as usize;
            body.words.extend((bits == 32).then_some(register));
            register
        })
    }

    pub fn carry_flag(&mut self) -> Register {
        self.register((usize::MAX, 0, 0), 1)
    }

    /// A register that lasts to the end of the present instruction.
    pub fn temporary(&mut self) -> Register {
        let draft = &mut self.draft;
        if draft.temporaries_taken == draft.temporaries.len() {
            draft.temporaries.push(Register(draft.body.registers as u32));
            draft.body.registers += 1;
        }
        draft.temporaries_taken += 1;
        draft.temporaries[draft.temporaries_taken - 1]
    }

    /// Gives back the temporaries of an instruction, and checks that the function is still within its limit.
    pub fn end_instruction(&mut self, tokens: &Tokens) -> Result {
        self.draft.temporaries_taken = 0;
        match self.draft.body.registers {
            0..=MOST_REGISTERS => Ok(()),
            _ => tokens.error(format!("a function may use at most {MOST_REGISTERS} registers")),
        }
    }

    pub fn push(&mut self, guard: Option<Guard>, action: Action) {
        self.program.steps.push(Step { guard, order: 0, action });
        self.program.sites.push(self.site.clone());
    }

    /// Makes room for a variable in the function's local frame.
    pub fn place_in_frame(&mut self, size: usize, alignment: usize, tokens: &Tokens) -> Result<Symbol> {
        let draft = &mut self.draft;
        let offset = draft.frame_top.next_multiple_of(alignment);
        draft.frame_top = offset + size;
        draft.body.frame = (draft.body.frame.0.max(draft.frame_top), draft.body.frame.1.max(alignment));
        match draft.frame_top {
            0..=Locals::MOST => Ok(Symbol::Frame { offset, size }),
            bytes => tokens
                .error(format!("the function needs {bytes} bytes of local memory, but a thread has at most 512 KiB")),
        }
    }

    /// Notes that the function has something with no model, so that a kernel which can reach it is refused.
    pub fn unmodelled(&mut self, what: &str) {
        let line = self.site.line;
        self.draft.body.unmodelled.get_or_insert_with(|| format!("line {line}: {what}"));
    }

    /// The address of a function, which may now be called through a pointer.
    pub fn function_address(&mut self, index: usize) -> u64 {
        self.program.functions[index].is_address_taken = true;
        window::CODE + 16 * index as u64
    }
}
