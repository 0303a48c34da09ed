//! The syntax tree of an invocation. Parsing knows nothing of instructions, nor what a name refers to.

mod arithmetic;
mod condition;
mod cursor;
mod expr;
mod name;
mod number;
mod operand;
mod rust;
mod statement;
mod unrolled;

use std::cell::RefCell;
use std::rc::Rc;

pub(crate) use arithmetic::{Arithmetic, IntegerType, Linear};
pub(crate) use condition::Condition;
pub(crate) use cursor::Cursor;
pub(crate) use expr::{OperandExpr, Place, Root, Sign, Step};
pub(crate) use name::{Name, is_in_rustc};
pub(crate) use number::Number;
use proc_macro2::{Span, TokenStream};
use ptx_isa::{Role, Type};
pub(crate) use rust::keep_precedence;
pub(crate) use unrolled::{Adapter, Rounds, Unrolled};

use crate::editor::Notes;
use crate::error::{Error, Range};

pub(crate) enum Statement {
    Declare(Declaration),
    Label(Name),
    Scope(Vec<Statement>),
    Unrolled(Unrolled<Statement>),
    Instruction(Instruction),
}

/// One register of a `.reg` line.
pub(crate) struct Declaration {
    pub name: Name,
    pub ty: Type,
    pub layout: Layout,
}

pub(crate) enum Layout {
    Single,
    /// `t<4>`.
    Array(Arithmetic, Range),
    /// `.v4`.
    Vector(usize),
}

pub(crate) struct Instruction {
    pub unchecked: bool,
    pub holds: Vec<Rc<OperandExpr>>,
    pub guard: Option<Rc<OperandExpr>>,
    pub mnemonic: Mnemonic,
    pub operands: Vec<Operand>,
}

pub(crate) struct Mnemonic {
    /// The words, joined by dots.
    pub text: Rc<str>,
    /// Where each word stands.
    pub words: Vec<Range>,
    pub range: Range,
}

pub(crate) struct Operand {
    pub kind: OperandKind,
    pub range: Range,
}

pub(crate) enum OperandKind {
    Sink,
    Value(Rc<OperandExpr>),
    Vector(Vec<Element>),
    Address {
        base: Box<Operand>,
        offset: Option<Rc<OperandExpr>>,
        rest: Vec<Operand>,
        /// Where `.unified` follows the brackets.
        unified: Option<Span>,
    },
    Pair(Box<[Operand; 2]>),
    /// `out(d: u32)`.
    Marked {
        role: Role,
        expr: Rc<OperandExpr>,
        ty: Type,
    },
}

pub(crate) enum Element {
    One(Operand),
    Unrolled(Unrolled<Element>),
}

/// An invocation's statements, and the errors of those that didn't parse.
pub(crate) fn parse(tokens: TokenStream, notes: Option<Rc<RefCell<Notes>>>) -> (Vec<Statement>, Vec<Error>) {
    let (mut cursor, mut errors) = (Cursor::new(tokens, Span::call_site()), Vec::new());
    cursor.notes = notes;
    (statement::parse_all(&mut cursor, &mut errors), errors)
}
