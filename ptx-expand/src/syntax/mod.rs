//! The syntax tree of an invocation. Parsing knows nothing of instructions, nor what a name refers to.

mod arithmetic;
mod cursor;
mod name;
mod number;
mod operand;
mod outline;
mod statement;
mod term;

use std::rc::Rc;

pub(crate) use arithmetic::{Arithmetic, Linear};
pub(crate) use cursor::Cursor;
pub(crate) use name::Name;
pub(crate) use number::Number;
pub(crate) use outline::is_compound;
use proc_macro2::{Span, TokenStream};
use ptx_isa::{Role, Type};
pub(crate) use term::{Place, Root, Sign, Step, Term};

use crate::error::{Error, Range};

/// An invocation's statements, and the errors of those that didn't parse.
pub(crate) struct Body {
    pub statements: Vec<Statement>,
    pub errors: Vec<Error>,
}

pub(crate) enum Statement {
    Declare(Declaration),
    Label(Name),
    Scope(Vec<Statement>),
    For(Loop<Statement>),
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

pub(crate) struct Loop<T> {
    /// `None` for `_`.
    pub variable: Option<Name>,
    pub rounds: Rounds,
    pub body: Vec<T>,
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

pub(crate) struct Instruction {
    pub unchecked: bool,
    pub holds: Vec<Rc<Term>>,
    pub guard: Option<Rc<Term>>,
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
    Term(Rc<Term>),
    /// `32 - i`, with no parentheses.
    Arithmetic(Arithmetic),
    Vector(Vec<Element>),
    Address {
        base: Box<Operand>,
        offset: Option<Offset>,
        rest: Vec<Operand>,
    },
    Pair(Box<[Operand; 2]>),
    /// `out(d: u32)`.
    Marked {
        role: Role,
        term: Rc<Term>,
        ty: Type,
    },
}

pub(crate) enum Element {
    One(Operand),
    For(Loop<Element>),
}

pub(crate) struct Offset {
    pub kind: OffsetKind,
    pub range: Range,
}

pub(crate) enum OffsetKind {
    Arithmetic(Arithmetic),
    Constant { negative: bool, term: Rc<Term> },
}

pub(crate) fn parse(tokens: TokenStream) -> Body {
    let mut errors = Vec::new();
    let statements = statement::parse_all(&mut Cursor::new(tokens, Span::call_site()), &mut errors);
    Body { statements, errors }
}
