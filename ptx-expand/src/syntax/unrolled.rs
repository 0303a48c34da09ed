//! `for` and `if`, which the macro runs itself, around statements or the elements of a vector.

use proc_macro2::Delimiter;
use syn::spanned::Spanned;
use syn::{Expr, ExprRange, RangeLimits};

use super::{Arithmetic, Condition, Cursor, Name, rust};
use crate::error::{Range, Result, bail};
use crate::tokens::stream;

pub(crate) enum Unrolled<T> {
    For {
        /// `None` for `_`.
        variable: Option<Name>,
        rounds: Box<Rounds>,
        body: Vec<T>,
    },
    /// Each condition and its arm. That of a last `else` is `true`.
    If(Vec<(Condition, Range, Vec<T>)>),
}

/// `(start..end).step_by(2).rev()`.
pub(crate) struct Rounds {
    pub start: Arithmetic,
    pub end: Arithmetic,
    pub inclusive: bool,
    pub adapters: Vec<Adapter>,
    pub range: Range,
}

pub(crate) enum Adapter {
    StepBy(Arithmetic),
    Reverse,
}

impl<T> Unrolled<T> {
    /// Parses a `for` or an `if`, if one comes next.
    pub(super) fn parse(
        cursor: &mut Cursor,
        parse_body: &mut dyn FnMut(&mut Cursor) -> Result<Vec<T>>,
    ) -> Result<Option<Self>> {
        let mut body = |cursor: &mut Cursor| {
            let group = cursor.group(Delimiter::Brace).ok_or_else(|| cursor.expected("`{`"))?;
            parse_body(&mut cursor.enter(&group)?)
        };
        if cursor.eat("for") {
            let variable = cursor.ident().ok_or_else(|| cursor.expected("a loop variable"))?;
            cursor.expect("in")?;
            cursor.note(|notes| notes.loop_variables.push(variable.clone()));
            let (head, range) = rust::expression(cursor, "{", &stream)?;
            let (variable, rounds) = ((variable != "_").then(|| Name::new(variable)), Rounds::new(&head, range)?);
            return Ok(Some(Self::For { variable, rounds: Box::new(rounds), body: body(cursor)? }));
        }
        let mut arms = Vec::new();
        while cursor.eat("if") {
            let (head, range) = rust::expression(cursor, "{", &stream)?;
            arms.push((Condition::new(&head), range, body(cursor)?));
            if !cursor.eat("else") {
                break;
            }
            if !cursor.at("if") {
                arms.push((Condition::Literal(true), range, body(cursor)?));
                break;
            }
        }
        Ok((!arms.is_empty()).then_some(Self::If(arms)))
    }
}

impl Rounds {
    fn new(expr: &Expr, range: Range) -> Result<Self> {
        match expr {
            Expr::Paren(inner) => Self::new(&inner.expr, range),
            Expr::Range(ExprRange { start: Some(start), limits, end: Some(end), .. }) => {
                let (start, end, inclusive) =
                    (Arithmetic::new(start), Arithmetic::new(end), matches!(limits, RangeLimits::Closed(_)));
                Ok(Self { start, end, inclusive, adapters: Vec::new(), range })
            }
            Expr::MethodCall(call) => {
                let mut rounds = Self::new(&call.receiver, range)?;
                rounds.adapters.push(match (call.method.to_string().as_str(), call.args.len()) {
                    ("step_by", 1) => Adapter::StepBy(Arithmetic::new(&call.args[0])),
                    ("rev", 0) => Adapter::Reverse,
                    _ => bail!(call.method.span(), "expected `step_by(n)` or `rev()`"),
                });
                Ok(rounds)
            }
            _ => bail!(expr.span(), "expected a range such as `0..8` or `(0..8).step_by(2)`"),
        }
    }
}
