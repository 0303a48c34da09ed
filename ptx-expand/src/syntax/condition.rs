//! The conditions of `if`, which the macro decides.

use std::cmp::Ordering;

use syn::{BinOp, Expr, ExprLit, ExprUnary, Lit, UnOp};

use super::{Arithmetic, Name};
use crate::error::{Range, Result};

/// What follows `if`.
pub(crate) enum Condition {
    Literal(bool),
    Not(Box<Condition>),
    /// `||`, which a true operand decides, or `&&`, which a false one does.
    DecidedBy(bool, Box<[Condition; 2]>),
    Compare(fn(Ordering) -> bool, [Arithmetic; 2]),
    Opaque,
}

impl Condition {
    pub fn new(expr: &Expr) -> Self {
        let binary = match expr {
            Expr::Paren(inner) => return Self::new(&inner.expr),
            Expr::Lit(ExprLit { lit: Lit::Bool(literal), .. }) => return Self::Literal(literal.value),
            Expr::Unary(ExprUnary { op: UnOp::Not(_), expr, .. }) => return Self::Not(Box::new(Self::new(expr))),
            Expr::Binary(binary) => binary,
            _ => return Self::Opaque,
        };
        let operands = [&*binary.left, &*binary.right];
        let holds = match binary.op {
            BinOp::Or(_) => return Self::DecidedBy(true, Box::new(operands.map(Self::new))),
            BinOp::And(_) => return Self::DecidedBy(false, Box::new(operands.map(Self::new))),
            BinOp::Eq(_) => Ordering::is_eq,
            BinOp::Ne(_) => Ordering::is_ne,
            BinOp::Lt(_) => Ordering::is_lt,
            BinOp::Le(_) => Ordering::is_le,
            BinOp::Gt(_) => Ordering::is_gt,
            BinOp::Ge(_) => Ordering::is_ge,
            _ => return Self::Opaque,
        };
        Self::Compare(holds, operands.map(Arithmetic::new))
    }

    /// Whether it holds, or `None` if only rustc could tell.
    pub fn fold(&self, range: Range, known: &mut dyn FnMut(&Name) -> Option<i128>) -> Result<Option<bool>> {
        Ok(match self {
            Self::Literal(value) => Some(*value),
            Self::Not(inner) => inner.fold(range, known)?.map(|value| !value),
            Self::DecidedBy(decisive, operands) => match operands[0].fold(range, known)? {
                Some(value) if value != *decisive => operands[1].fold(range, known)?,
                decided => decided,
            },
            Self::Compare(holds, [left, right]) => {
                let ty = left.suffix().or(right.suffix());
                let values = left.fold(ty, range, known)?.known().zip(right.fold(ty, range, known)?.known());
                values.map(|(left, right)| holds(left.cmp(&right)))
            }
            Self::Opaque => None,
        })
    }
}
