//! Syntax tree in, checked block out. After parsing, only this module reports errors.
//!
//! Each instruction is [resolved](resolve) in its [scope], and [fitted](fit) to a form from the table. Then its Rust
//! operands are [bound](bind) to registers, and the [flow] of values through the whole block is followed.
//! Rust reads the operands before the block and writes them after it. [aliases], [hidden_aliases], [addressed] and
//! [guarded] see to it that this never shows.

mod addressed;
mod aliases;
mod bind;
mod fit;
mod flow;
mod guarded;
mod hidden_aliases;
mod instruction;
mod literal;
mod path;
mod resolve;
mod scope;
mod size;
mod timing;
mod unchecked;
mod value;

use std::collections::HashSet;

use ptx_isa::Target;

use crate::block::{Block, Register};
use crate::error::{Error, Result, bail};
use crate::limits;
use crate::syntax::{Declaration, Layout, Name, Statement, Unrolled};
use bind::RustUse;
pub(crate) use instruction::lookup;
use scope::{Meaning, Registers, Scopes};

#[derive(Default)]
struct Checker {
    target: Option<Target>,
    block: Block,
    scopes: Scopes,
    rust_uses: Vec<RustUse>,
    errors: Vec<Error>,
    /// The statements that have had an error, which later rounds of a loop must not repeat.
    failed: HashSet<*const Statement>,
    /// Whether a statement is missing, so that what seems wrong elsewhere may not be.
    incomplete: bool,
    branches: usize,
}

/// With errors, the block holds the Rust operands that rustc can still usefully check.
pub(crate) fn check(
    (statements, mut errors): (Vec<Statement>, Vec<Error>),
    target: Option<Target>,
) -> (Block, Vec<Error>) {
    if let Err(error) = size::measure(&statements) {
        errors.push(error);
        return (Block::default(), errors);
    }
    let mut checker = Checker { target, incomplete: !errors.is_empty(), errors, ..Checker::default() };
    checker.scope(&statements);
    let Checker { mut block, mut scopes, rust_uses, mut errors, incomplete, .. } = checker;
    if incomplete {
        return (Block::default(), errors);
    }
    match bind::bind(&mut block, &rust_uses, &mut scopes.same_names) {
        Ok(mut conflicts) => errors.append(&mut conflicts),
        Err(too_large) => return (Block::default(), vec![too_large]),
    }
    errors.append(&mut flow::follow(&mut block));
    bind::choose_registers(&mut block);
    guarded::spare_memory(&mut block);
    block.assumed_same = scopes.same_names.pairs;
    (block, errors)
}

impl Checker {
    fn scope(&mut self, statements: &[Statement]) {
        self.scopes.enter();
        // A label can be used before its line.
        let mut next_label = self.block.labels.len();
        for statement in statements {
            if let Statement::Label(name) = statement
                && let Err(error) = self.declare_label(name)
            {
                self.report(statement, vec![error]);
            }
        }
        for statement in statements {
            let mut outcome = Ok(());
            match statement {
                Statement::Label(_) => {
                    self.block.labels[next_label] = self.block.instructions.len();
                    next_label += 1;
                }
                Statement::Scope(inside) => self.scope(inside),
                Statement::Declare(declaration) => outcome = self.declare_registers(declaration),
                Statement::Unrolled(repeated) => {
                    outcome = self.unroll(repeated, &mut |checker, body| {
                        checker.scope(body);
                        Ok(())
                    });
                }
                Statement::Instruction(instruction) => {
                    let errors = self.instruction(instruction);
                    self.report(statement, errors);
                }
            }
            if let Err(error) = outcome {
                self.incomplete = true;
                self.report(statement, vec![error]);
            }
        }
        self.scopes.leave();
    }

    fn report(&mut self, statement: &Statement, mut errors: Vec<Error>) {
        if !errors.is_empty() && self.failed.insert(statement) {
            self.errors.append(&mut errors);
        }
    }

    fn unroll<T>(
        &mut self,
        unrolled: &Unrolled<T>,
        round: &mut dyn FnMut(&mut Self, &[T]) -> Result<()>,
    ) -> Result<()> {
        let Some(plan) = size::plan(unrolled, &mut self.scopes)? else { return Ok(()) };
        for value in plan.values.values() {
            self.scopes.enter_round(plan.variable, value);
            let result = round(self, plan.body);
            self.scopes.leave();
            result?;
        }
        Ok(())
    }

    fn declare_label(&mut self, name: &Name) -> Result<()> {
        self.block.labels.push(0);
        self.scopes.declare(name, Meaning::Label(self.block.labels.len() - 1))?;
        self.count_branch(name.range)
    }

    fn count_branch(&mut self, range: crate::error::Range) -> Result<()> {
        self.branches += 1;
        if self.branches == limits::BRANCHES + 1 {
            self.incomplete = true;
            bail!(range, "this block has more than {} labels and branches; split it", limits::BRANCHES);
        }
        Ok(())
    }

    fn declare_registers(&mut self, Declaration { name, ty, layout }: &Declaration) -> Result<()> {
        let len = match layout {
            Layout::Single => None,
            Layout::Vector(len) => Some(*len),
            Layout::Array(count, range) => Some(size::register_count(count, *range, &mut self.scopes)?),
        };
        let (first, is_vector) = (self.block.registers.len(), matches!(layout, Layout::Vector(_)));
        for index in 0..len.unwrap_or(1) {
            let name = if len.is_some() { format!("{}[{index}]", name.text) } else { name.text.clone() };
            self.block.registers.push(Register { bits: ty.bits, name: Some(name.into()), ..Register::default() });
        }
        self.scopes.declare(name, Meaning::Registers(Registers { first, len, ty: *ty, is_vector }))
    }
}
