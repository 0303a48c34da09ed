//! How far a block unrolls. It is measured before it is checked, so that a runaway loop fails at once.

use super::scope::Scopes;
use crate::error::{Range, Result, bail};
use crate::limits;
use crate::syntax::{Adapter, Arithmetic, Element, Layout, Name, Operand, OperandKind, Rounds, Statement, Unrolled};

/// The values that a loop variable takes.
#[derive(Clone, Copy)]
pub(super) struct Progression {
    first: i128,
    step: i128,
    count: i128,
}

impl Progression {
    pub fn values(self) -> impl Iterator<Item = i128> {
        (0..self.count).map(move |round| self.first + round * self.step)
    }
}

/// What a `for` or an `if` comes to. An arm is a loop of one round.
pub(super) struct Plan<'a, T> {
    pub variable: Option<&'a Name>,
    pub values: Progression,
    pub body: &'a [T],
    range: Range,
}

/// `None` for an `if` with no arm that holds.
pub(super) fn plan<'a, T>(unrolled: &'a Unrolled<T>, scopes: &mut Scopes) -> Result<Option<Plan<'a, T>>> {
    let arms = match unrolled {
        Unrolled::For { variable, rounds, body } => {
            let (variable, values) = (variable.as_ref(), progression(rounds, scopes)?);
            return Ok(Some(Plan { variable, values, body, range: rounds.range }));
        }
        Unrolled::If(arms) => arms,
    };
    for (condition, range, body) in arms {
        let Some(holds) = condition.fold(*range, &mut |name| scopes.loop_value(name))? else {
            bail!(
                *range,
                "the macro picks this arm before Rust has values, so the condition compares only literals and loop \
                 variables; to choose at run time, guard the instructions with `@`"
            );
        };
        if holds {
            let once = Progression { first: 0, step: 1, count: 1 };
            return Ok(Some(Plan { variable: None, values: once, body, range: *range }));
        }
    }
    Ok(None)
}

fn progression(rounds: &Rounds, scopes: &mut Scopes) -> Result<Progression> {
    let mut bound = |arithmetic: &Arithmetic| match scopes.fold(arithmetic, rounds.range)?.known() {
        Some(value) => Ok(value.clamp(i64::MIN.into(), i64::MAX.into())),
        None => bail!(
            rounds.range,
            "this loop is unrolled before Rust's constants have values, so its range takes only literals and outer loop \
             variables; for a generic count, loop in Rust"
        ),
    };
    let first = bound(&rounds.start)?;
    let count = (bound(&rounds.end)? + i128::from(rounds.inclusive) - first).max(0);
    let mut values = Progression { first, step: 1, count };
    for adapter in &rounds.adapters {
        values = match adapter {
            Adapter::Reverse => Progression {
                first: values.first + (values.count - 1).max(0) * values.step,
                step: -values.step,
                ..values
            },
            Adapter::StepBy(step) => match bound(step)? {
                ..=0 => bail!(rounds.range, "the step must be at least 1; to count down, write `.rev()`"),
                step if step >= values.count => Progression { count: values.count.min(1), ..values },
                step => Progression { step: values.step * step, count: (values.count + step - 1) / step, ..values },
            },
        };
    }
    Ok(values)
}

/// The N of `t<N>`.
pub(super) fn register_count(count: &Arithmetic, range: Range, scopes: &mut Scopes) -> Result<usize> {
    match scopes.fold(count, range)?.known().map(usize::try_from) {
        Some(Ok(count @ 1..=limits::REGISTER_ARRAY)) => Ok(count),
        Some(_) => bail!(range, "the number of registers must be from 1 to {}", limits::REGISTER_ARRAY),
        None => bail!(range, "the number of registers takes only literals and loop variables"),
    }
}

pub(super) fn measure(statements: &[Statement]) -> Result<()> {
    Meter { scopes: Scopes::default(), used: 0 }.statements(statements)
}

/// Counts what loops and register arrays add to the written text. Other errors are left to the checker.
struct Meter {
    scopes: Scopes,
    used: i128,
}

impl Meter {
    fn charge(&mut self, amount: i128, range: Range) -> Result<()> {
        self.used = self.used.saturating_add(amount);
        if self.used > limits::UNROLLED as i128 {
            bail!(
                range,
                "this takes the block past {} statements and registers when unrolled; loop in Rust, or with a label and `bra`",
                limits::UNROLLED
            );
        }
        Ok(())
    }

    fn repeat<T>(
        &mut self,
        unrolled: &Unrolled<T>,
        measure: fn(&mut Self, &[T]) -> Result<()>,
        size: fn(&[T]) -> usize,
    ) -> Result<()> {
        let Ok(Some(Plan { variable, values, body, range })) = plan(unrolled, &mut self.scopes) else { return Ok(()) };
        self.charge(values.count.saturating_mul(size(body).max(1) as i128), range)?;
        for value in values.values() {
            self.scopes.enter_round(variable, value);
            measure(self, body)?;
            self.scopes.leave();
        }
        Ok(())
    }

    fn statements(&mut self, statements: &[Statement]) -> Result<()> {
        statements.iter().try_for_each(|statement| match statement {
            Statement::Scope(inside) => self.statements(inside),
            Statement::Unrolled(repeated) => self.repeat(repeated, Self::statements, written_size),
            Statement::Instruction(instruction) => instruction.operands.iter().try_for_each(|it| self.operand(it)),
            Statement::Declare(declaration) => match &declaration.layout {
                Layout::Array(count, range) => {
                    let count = register_count(count, *range, &mut self.scopes).unwrap_or_default();
                    self.charge(count as i128, *range)
                }
                Layout::Single | Layout::Vector(_) => Ok(()),
            },
            Statement::Label(_) => Ok(()),
        })
    }

    fn operand(&mut self, operand: &Operand) -> Result<()> {
        match &operand.kind {
            OperandKind::Vector(elements) => self.elements(elements),
            OperandKind::Address { base, rest, .. } => rest.iter().chain([&**base]).try_for_each(|it| self.operand(it)),
            OperandKind::Pair(pair) => pair.iter().try_for_each(|it| self.operand(it)),
            _ => Ok(()),
        }
    }

    fn elements(&mut self, elements: &[Element]) -> Result<()> {
        elements.iter().try_for_each(|element| match element {
            Element::One(operand) => self.operand(operand),
            Element::Unrolled(repeated) => self.repeat(repeated, Self::elements, <[Element]>::len),
        })
    }
}

fn written_size(statements: &[Statement]) -> usize {
    let size =
        |statement: &Statement| if let Statement::Scope(inside) = statement { 1 + written_size(inside) } else { 1 };
    statements.iter().map(size).sum()
}
