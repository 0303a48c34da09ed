//! Makes one invocation of one or more statements.

use std::collections::HashSet;
use std::ops::Range;

use ptx_expand::Block;
use ptx_isa::{Role, Target};

use super::constraint::Constraint;
use super::copies::{self, Copies};
use super::expression::Expression;
use super::layout::{Spelled, check, invocation, spell};
use super::names::{self, Names};
use super::operand::{self, Operand};
use super::remark::Remark;
use super::rust::{Binding, Rust};
use super::source::{self, Statement};
use super::template::{self, Line, LineKind, Piece};

#[derive(Default)]
pub struct Translation {
    /// The invocation, or as much of one as could be made.
    pub code: String,
    /// Whether the checker took it.
    pub is_checked: bool,
    pub errors: Vec<Remark>,
    pub notes: Vec<String>,
}

/// The most statements that one invocation is made of.
const LONGEST_GROUP: usize = 4096;

/// Stands for an operand while the checker is asked what it is for.
const PLACEHOLDER: &str = "__operand";

pub fn translate(statements: &[Statement], target: Option<Target>) -> Translation {
    let mut translation = Translation::default();
    let finished =
        Draft::new(statements).map_err(|error| vec![error]).and_then(|draft| draft.finish(&mut translation, target));
    translation.errors.extend(finished.err().into_iter().flatten());
    translation
}

/// Spellings that are clumsier, and so are used only if the checker refuses the plain ones.
#[derive(Clone, Copy)]
struct Fallbacks {
    /// Numbers are Rust values, for slots that take no immediate.
    numbers: bool,
    /// Inputs that may overlap an output are copied.
    overlaps: bool,
}

struct Draft<'a> {
    lines: Vec<Line>,
    operands: Vec<Operand<'a>>,
    /// The lines and the operands of each statement.
    statements: Vec<(Range<usize>, Range<usize>)>,
    is_volatile: bool,
}

impl<'a> Draft<'a> {
    fn new(statements: &'a [Statement]) -> Result<Self, Remark> {
        if statements.len() > LONGEST_GROUP {
            let message =
                format!("more than {LONGEST_GROUP} statements must be one block; write the chain as a `for` loop");
            return Err(Remark::new(statements[0].line, message));
        }
        let is_volatile = statements.iter().any(|statement| statement.is_volatile);
        let mut draft = Self { lines: Vec::new(), operands: Vec::new(), statements: Vec::new(), is_volatile };
        for statement in statements {
            let parts = statement.parts.as_ref().map_err(Remark::clone)?;
            let (first_line, first) = (draft.lines.len(), draft.operands.len());
            let mut lines = template::lines(parts, first)?;
            if lines.iter().all(|line| line.kind == LineKind::Comment) {
                let advice = "put `#[holds(…)]` on the instruction that waits, or call `compiler_fence`";
                let message = format!("this has no instruction, and only restrains the optimiser; {advice}");
                return Err(Remark::new(statement.line, message));
            }
            let mut mentions = vec![0; parts.operands.len()];
            for piece in lines.iter_mut().flat_map(|line| &mut line.pieces) {
                let Piece::Operand(index) = piece else { continue };
                if let Constraint::Tied(output) = Constraint::of(&parts.operands[*index - first])?
                    && output < mentions.len()
                {
                    *index = first + output;
                }
                mentions[*index - first] += 1;
            }
            for (source, own_mentions) in parts.operands.iter().zip(&mentions) {
                let operand = Operand::new(source, *own_mentions)?;
                if let Constraint::Tied(output) = operand.constraint
                    && !parts.operands.get(output).is_some_and(|tied| tied.is_output && mentions[output] > 0)
                {
                    return Err(Remark::new(source.line, format!("\"{output}\" names no output that the PTX uses")));
                }
                draft.operands.push(operand);
            }
            draft.lines.extend(lines);
            draft.statements.push((first_line..draft.lines.len(), first..draft.operands.len()));
        }
        let mut depth = 0;
        let too_deep = draft.lines.iter().find(|line| {
            depth += line.opens();
            depth > source::DEEPEST_NESTING
        });
        match too_deep {
            Some(line) => Err(source::too_deep(line.source)),
            None => Ok(draft),
        }
    }

    fn finish(mut self, translation: &mut Translation, target: Option<Target>) -> Result<(), Vec<Remark>> {
        let mut variables = HashSet::new();
        for expression in self.operands.iter().flat_map(|operand| &operand.expression) {
            expression.any(&mut |part| {
                if let Expression::Name(name) = part {
                    variables.insert(name.trim_start_matches("r#").to_owned());
                }
                false
            });
        }
        let is_whole = self.require_whole();
        let names = Names::rename_clashes(&mut self.lines, &variables);
        if let Err(errors) = is_whole.map_err(|error| vec![error]).and_then(|()| self.learn_usage(target)) {
            let spellings: Vec<Rust> = self.operands.iter().map(|operand| operand.spell(false)).collect();
            translation.code = invocation(&spell(&self.lines, &spellings), false);
            return Err(errors);
        }
        let mistake = |operand: &Operand| operand.register()?.mistake(operand.source, operand.usage.as_ref()?);
        translation.errors = self.operands.iter().filter_map(mistake).collect();
        translation.notes = self.types();
        translation.notes.extend(self.operands.iter().filter_map(Operand::caveat).chain(self.lost_carry()));
        translation.notes.dedup();
        let attempt = |[numbers, overlaps]: [bool; 2]| {
            let lines = self.assemble(names.clone(), Fallbacks { numbers, overlaps });
            (check(&lines, target), lines)
        };
        let mut attempts = [[false, false], [true, false], [false, true]].into_iter().map(attempt);
        let (block, lines) = attempts.find(|(block, _)| block.is_ok()).unwrap_or_else(|| attempt([true, true]));
        let follows_pointer = self.operands.iter().any(|operand| {
            let text = operand.spell(false).text;
            text.starts_with('*')
                || ["(*", "[*", ".add(", ".sub(", ".offset_from("].iter().any(|sign| text.contains(sign))
        });
        translation.code = invocation(&lines, follows_pointer || block.as_ref().is_ok_and(Block::is_unsafe));
        if self.is_volatile && block.as_ref().is_ok_and(Block::is_plain_load) {
            let note = "note: this load is no longer volatile; to poll, write `ld.volatile` or `ld.relaxed`";
            translation.notes.push(note.into());
        }
        translation.is_checked = block.is_ok();
        block.map(drop)
    }

    /// PTX's scopes and names may span statements; those of `ptx!` end with the invocation.
    fn require_whole(&self) -> Result<(), Remark> {
        let mut open = Vec::new();
        for line in &self.lines {
            match line.kind {
                LineKind::Open => open.push(line.source),
                LineKind::Close if open.pop().is_none() => return Err(split_scope(line.source)),
                _ => {}
            }
        }
        if let Some((name, line)) = names::undeclared(&self.lines) {
            return Err(undeclared(name, line));
        }
        open.pop().map_or(Ok(()), |line| Err(split_scope(line)))
    }

    /// Checks the PTX apart from the C expressions, and learns how it uses each operand.
    fn learn_usage(&mut self, target: Option<Target>) -> Result<(), Vec<Remark>> {
        let placeholder = |(index, operand): (usize, &Operand)| {
            let text = match (operand.constraint, operand.expression.as_ref().and_then(operand::literal)) {
                (Constraint::Immediate, Some(literal)) => literal,
                (Constraint::Immediate, None) => "const { N }".into(),
                _ => format!("{PLACEHOLDER}{index}"),
            };
            Rust::new(text, Binding::Postfix)
        };
        let lines = spell(&self.lines, &self.operands.iter().enumerate().map(placeholder).collect::<Vec<_>>());
        for usage in check(&lines, target)?.usage() {
            let index = usage.name.strip_prefix(PLACEHOLDER).and_then(|index| index.parse::<usize>().ok());
            match index.and_then(|index| self.operands.get_mut(index)) {
                Some(operand) => operand.usage = Some(usage),
                None => return Err(vec![undeclared(&usage.name, lines[usage.span.start().line - 1].source)]),
            }
        }
        Ok(())
    }

    /// The Rust types that the variables need, and those that need a first value though C gave them none.
    fn types(&self) -> Vec<String> {
        let is_place_start = |first: char| first.is_alphabetic() || "_(*".contains(first);
        let is_tied = self.operands.iter().any(|operand| matches!(operand.constraint, Constraint::Tied(_)));
        let mut groups: Vec<(String, Vec<String>)> = Vec::new();
        let mut seen = HashSet::new();
        for operand in &self.operands {
            let (Some(slot), Some(usage)) = (operand.slot(), &operand.usage) else { continue };
            let Rust { text, binding } = operand.spell(false);
            if binding < Binding::Prefix || text.ends_with(')') || !text.starts_with(is_place_start) {
                continue;
            }
            let keeps = operand.role() == Role::Out && usage.is_read && !is_tied;
            let needs = format!("{}{}", slot.accepted(), if keeps { ", with a value beforehand" } else { "" });
            match groups.iter_mut().find(|group| group.0 == needs) {
                _ if !seen.insert((needs.clone(), text.clone())) => {}
                Some((_, members)) => members.push(text),
                None => groups.push((needs, vec![text])),
            }
        }
        let note = |(needs, members): (String, Vec<String>)| match &members[..] {
            [first, second, _, _, _, _, .., last] => format!("{first}, {second}, …, {last}: {needs}"),
            _ => format!("{}: {needs}", members.join(", ")),
        };
        groups.into_iter().map(note).collect()
    }

    /// A note if the last instruction to touch the carry flag sets it, since C code may count on it to last.
    fn lost_carry(&self) -> Option<String> {
        let mut lines = self.lines.iter().rev().map(|line| (line, line.effects()));
        let (line, effects) = lines.find(|(_, effects)| effects.reads_carry || effects.writes_carry)?;
        let advice = "to pass it on, use `add_carry`, `sub_borrow` or `mad_wide_carry` from `ptx_runtime::carry`";
        let (source, mnemonic) = (line.source, line.mnemonic()?);
        effects.writes_carry.then(|| {
            format!("note: line {source}: the carry out of `{mnemonic}` is lost when the block ends; {advice}")
        })
    }

    /// The final lines.
    fn assemble(&self, mut names: Names, fallbacks: Fallbacks) -> Vec<Spelled> {
        let mut spellings: Vec<Rust> = self.operands.iter().map(|operand| operand.spell(fallbacks.numbers)).collect();
        let mut lines = Vec::new();
        for (own_lines, own) in &self.statements {
            let mut own_lines = self.lines[own_lines.clone()].to_vec();
            if self.statements.len() == 1 {
                unwrap(&mut own_lines);
            }
            let (operands, spellings) = (&self.operands[own.clone()], &mut spellings[own.clone()]);
            // An operand that is only there to be "changed" belongs to an asynchronous instruction.
            let is_held = |index: &usize| operands[*index].mentions == 0 && operands[*index].role() == Role::InOut;
            let held: Vec<&str> = (0..own.len()).filter(is_held).map(|index| spellings[index].text.as_str()).collect();
            if let Some(line) = own_lines.iter_mut().find(|line| line.kind == LineKind::Instruction && !held.is_empty())
            {
                line.pieces.insert(0, Piece::Text(format!("#[holds({})] ", held.join(", "))));
            }
            let Copies { before, after } = copies::make(operands, own.start, spellings, &mut names, fallbacks.overlaps);
            lines.extend(before.into_iter().chain(own_lines).chain(after));
        }
        spell(&lines, &spellings)
    }
}

fn split_scope(line: usize) -> Remark {
    let advice = "a scope can't outlive a block, so make its registers Rust variables";
    Remark::new(line, format!("this brace has no partner here or in an adjacent statement; {advice}"))
}

fn undeclared(name: &str, line: usize) -> Remark {
    let advice = match ptx_isa::lookup(&[name]) {
        Err(mismatch) if name.starts_with('%') && mismatch.message.ends_with('?') => mismatch.message,
        _ => "make it a Rust variable, which for a predicate is a `bool`".into(),
    };
    Remark::new(line, format!("`{name}` is not declared here or in an adjacent statement; {advice}"))
}

/// Removes braces around the whole, which `ptx!` has anyway.
fn unwrap(lines: &mut Vec<Line>) {
    let mut depth = 0;
    let closed = lines.iter().position(|line| {
        depth += line.opens();
        depth == 0
    });
    if lines.len() > 2 && lines[0].kind == LineKind::Open && closed == Some(lines.len() - 1) {
        lines.pop();
        lines.remove(0);
    }
}
