//! An operand that is one value, as a place with a sign. Registers and literals parse as Rust expressions too.

use std::rc::Rc;

use proc_macro2::{Literal, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Expr, ExprLit, ExprUnary, Lit, Macro, Member, PatIdent, Stmt, Token, UnOp};

use super::{Arithmetic, Cursor, Name, Number, rust};
use crate::error::{Range, Result, bail};
use crate::tokens::{idents, stream};

pub(crate) struct OperandExpr {
    /// A leading `!` or `-`, which may be PTX's or Rust's.
    pub sign: Option<(Sign, Span)>,
    /// What follows the sign.
    pub place: Place,
    pub range: Range,
    /// The places that the expression reads on the way, in indices and arguments.
    pub mentions: Vec<Rc<OperandExpr>>,
    /// Whether it is such a place, and has its address taken.
    pub is_borrowed: bool,
    /// Whether two evaluations could differ.
    pub has_call: bool,
    /// Whether it has variables or macros of its own, so that a mention may mean nothing outside it.
    pub has_own_names: bool,
    /// Whether it is `a + b` or the like, which only literals and loop variables may be.
    pub lacks_parentheses: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sign {
    Not,
    Minus,
}

/// A root, and the fields, indices and dereferences applied to it.
pub(crate) struct Place {
    pub root: Root,
    pub steps: Vec<Step>,
}

pub(crate) enum Root {
    Name(Name),
    Number(Number, Literal),
    /// `a::B`, and its last word.
    Path(TokenStream, String),
    /// The inside of `const { … }`.
    Constant(Computed),
    /// Any other expression.
    Value(Computed),
}

/// Rust that the macro folds if it can, and otherwise passes on.
pub(crate) struct Computed {
    pub tokens: TokenStream,
    pub arithmetic: Arithmetic,
    /// What tells it from other expressions.
    pub spelling: Arithmetic,
}

pub(crate) enum Step {
    /// A field, and its name without `r#`.
    Field(Member, String),
    Index(Span, TokenStream, Arithmetic),
    Deref(Span),
}

impl OperandExpr {
    pub fn new(place: impl Into<Place>, range: Range) -> Self {
        let (place, mentions) = (place.into(), Vec::new());
        let [is_borrowed, has_call, has_own_names, lacks_parentheses] = [false; 4];
        Self { sign: None, place, range, mentions, is_borrowed, has_call, has_own_names, lacks_parentheses }
    }

    pub fn is_const_block(&self) -> bool {
        matches!(self.place.root, Root::Constant(_)) && self.place.steps.is_empty()
    }

    /// Whether it is spelt as a static or a constant is.
    pub fn is_item(&self) -> bool {
        self.place.item_name().is_some() && self.place.steps.is_empty()
    }

    /// Parses an expression that stops at any of the punctuation in `ends`.
    pub fn parse(cursor: &mut Cursor, ends: &str) -> Result<Rc<Self>> {
        let start = cursor.position;
        let parsed = Self::parse_lone(cursor, ends).transpose().unwrap_or_else(|| Self::parse_long(cursor, ends));
        let unread = cursor.rest().iter().take_while(|token| parsed.is_err() && !rust::is_among(token, ends));
        cursor.note(|notes| notes.operands.push(cursor.since(start).iter().chain(unread).cloned().collect()));
        parsed.map(Rc::new)
    }

    /// Most operands are one name or one number. Unlike Rust's, the name may be a keyword.
    fn parse_lone(cursor: &mut Cursor, ends: &str) -> Result<Option<Self>> {
        let root = match cursor.peek().filter(|_| cursor.peek_at(1).is_none_or(|next| rust::is_among(next, ends))) {
            Some(TokenTree::Ident(ident)) => Some(Root::Name(Name::new(ident.clone()))),
            Some(TokenTree::Literal(literal)) => number(literal.clone())?,
            _ => None,
        };
        Ok(root.and_then(|root| Some(Self::new(root, cursor.take()?.span().into()))))
    }

    fn parse_long(cursor: &mut Cursor, ends: &str) -> Result<Self> {
        let start = cursor.position;
        let error = match rust::expression(cursor, ends, &stream) {
            Ok((expr, range)) => return Self::from_rust(expr, range),
            Err(error) => error,
        };
        // A register such as `%r1` or `in` is no Rust, so syn gets another name in its place.
        while cursor.eat("!") || cursor.eat("-") || cursor.eat("*") {}
        let (signs, name) = (cursor.position - start, Name::parse(cursor));
        let end = std::mem::replace(&mut cursor.position, start) - start;
        let stand_in = |tokens: &[TokenTree]| {
            let (before, after) = (&tokens[..signs.min(tokens.len())], &tokens[end.min(tokens.len())..]);
            quote!(#(#before)* register #(#after)*)
        };
        let Some((name, Ok((expr, range)))) = name.map(|name| (name, rust::expression(cursor, ends, &stand_in))) else {
            return Err(error);
        };
        let mut parsed = Self::from_rust(expr, range)?;
        match &mut parsed.place.root {
            Root::Name(root) => *root = name,
            _ => bail!(name.range, "a Rust expression can't use `{}`; compute with an instruction", name.text),
        }
        Ok(parsed)
    }

    fn from_rust(expr: Expr, range: Range) -> Result<Self> {
        use Expr::{Assign, Binary, Break, Closure, Continue, ForLoop, If, Let, Loop, Match, Return, While};
        let lacks_parentheses = matches!(expr, Assign(_) | Binary(_) | Closure(_) | Let(_) | Expr::Range(_))
            || matches!(expr, Break(_) | Continue(_) | ForLoop(_) | If(_) | Loop(_) | Match(_) | Return(_) | While(_));
        let (sign, unsigned) = match &expr {
            Expr::Unary(ExprUnary { op: UnOp::Not(not), expr, .. }) => (Some((Sign::Not, not.span)), &**expr),
            Expr::Unary(ExprUnary { op: UnOp::Neg(minus), expr, .. }) => (Some((Sign::Minus, minus.span)), &**expr),
            _ => (None, &expr),
        };
        let mut reader = Reader::default();
        let place = reader.place(unsigned)?;
        let Reader { mentions, has_call, has_own_names, .. } = reader;
        Ok(Self { sign, place, range, mentions, is_borrowed: false, has_call, has_own_names, lacks_parentheses })
    }
}

fn number(literal: Literal) -> Result<Option<Root>> {
    Ok(Number::parse(&literal)?.map(|number| Root::Number(number, literal)))
}

impl From<Root> for Place {
    fn from(root: Root) -> Self {
        Self { root, steps: Vec::new() }
    }
}

impl Place {
    /// The root, if it is a single name.
    pub fn name(&self) -> Option<&Name> {
        if let Root::Name(name) = &self.root { Some(name) } else { None }
    }

    /// The root's last word, if it is spelt as a static or a constant is.
    pub fn item_name(&self) -> Option<&str> {
        match &self.root {
            Root::Path(_, last) => Some(last),
            Root::Name(Name { text, .. }) if !text.contains(char::is_lowercase) => Some(text),
            _ => None,
        }
    }
}

/// Takes an expression apart into a place, and notes what it meets on the way.
#[derive(Default)]
struct Reader {
    mentions: Vec<Rc<OperandExpr>>,
    has_call: bool,
    has_own_names: bool,
    /// Whether the next place to be visited has its address taken.
    borrows: bool,
}

impl Reader {
    fn place(&mut self, expr: &Expr) -> Result<Place> {
        let (base, step) = match expr {
            Expr::Paren(inner) => return self.place(&inner.expr),
            Expr::Unary(ExprUnary { op: UnOp::Deref(star), expr, .. }) => (expr, Step::Deref(star.span)),
            Expr::Field(field) => (&field.base, field_step(&field.member)),
            Expr::Index(syn::ExprIndex { expr, index, bracket_token, .. }) => {
                self.visit_expr(index);
                (expr, Step::Index(bracket_token.span.join(), index.to_token_stream(), Arithmetic::new(index)))
            }
            _ => return self.root(expr).map(Place::from),
        };
        let mut place = self.place(base)?;
        place.steps.push(step);
        Ok(place)
    }

    fn root(&mut self, expr: &Expr) -> Result<Root> {
        let known = match expr {
            Expr::Lit(ExprLit { lit: Lit::Int(literal), .. }) => number(literal.token())?,
            Expr::Lit(ExprLit { lit: Lit::Float(literal), .. }) => number(literal.token())?,
            Expr::Path(path) => match path.path.get_ident().filter(|_| path.qself.is_none()) {
                Some(ident) => Some(Root::Name(Name::new(ident.clone()))),
                None => path
                    .path
                    .segments
                    .last()
                    .map(|last| Root::Path(path.to_token_stream(), last.ident.to_string().replace("r#", ""))),
            },
            _ => None,
        };
        Ok(known.unwrap_or_else(|| {
            self.visit_inside(expr);
            let (tokens, spelling) = (expr.to_token_stream(), Arithmetic::opaque(expr));
            let Expr::Const(syn::ExprConst { block, .. }) = expr else {
                return Root::Value(Computed { tokens, arithmetic: Arithmetic::new(expr), spelling });
            };
            let statements = &block.stmts;
            let arithmetic =
                if let [Stmt::Expr(only, None)] = &statements[..] { Arithmetic::new(only) } else { spelling.clone() };
            Root::Constant(Computed { tokens: quote!(#(#statements)*), arithmetic, spelling })
        }))
    }

    fn visit_inside(&mut self, expr: &Expr) {
        self.has_call |= matches!(expr, Expr::Call(_) | Expr::MethodCall(_) | Expr::Block(_));
        self.borrows = match expr {
            Expr::MethodCall(call) => call.method == "as_ptr" || call.method == "as_mut_ptr",
            _ => matches!(expr, Expr::Reference(_) | Expr::RawAddr(_)),
        };
        match expr {
            // A function's name is no variable's.
            Expr::Call(call) if matches!(*call.func, Expr::Path(_)) => {
                call.args.iter().for_each(|arg| self.visit_expr(arg))
            }
            _ => visit::visit_expr(self, expr),
        }
    }

    fn mention(&mut self, place: Place, range: Range, is_borrowed: bool) {
        self.mentions.push(Rc::new(OperandExpr { is_borrowed, ..OperandExpr::new(place, range) }));
    }
}

impl Visit<'_> for Reader {
    fn visit_expr(&mut self, expr: &Expr) {
        let is_borrowed = std::mem::take(&mut self.borrows);
        let is_place = matches!(expr, Expr::Path(_) | Expr::Field(_) | Expr::Index(_) | Expr::Paren(_))
            || matches!(expr, Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)));
        if !is_place {
            self.visit_inside(expr);
        } else if let Ok(place) = self.place(expr)
            && (!place.steps.is_empty() || matches!(place.root, Root::Name(_) | Root::Path(..)))
        {
            let range = place.name().map_or_else(|| expr.span().into(), |name| name.range);
            self.mention(place, range, is_borrowed);
        }
    }

    fn visit_pat_ident(&mut self, _: &PatIdent) {
        self.has_own_names = true;
    }

    /// Only a guess is possible: that the arguments are expressions, or else that every word is a variable.
    fn visit_macro(&mut self, call: &Macro) {
        (self.has_call, self.has_own_names) = (true, true);
        match call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated) {
            Ok(arguments) => {
                for mut argument in arguments {
                    rust::open_fragments(&mut argument);
                    self.borrows = call.path.segments.iter().any(|word| word.ident.to_string().starts_with("addr_of"));
                    self.visit_expr(&argument);
                }
            }
            Err(_) => {
                for name in idents(call.tokens.clone()).into_iter().map(Name::new) {
                    let range = name.range;
                    self.mention(Root::Name(name).into(), range, false);
                }
            }
        }
    }
}

fn field_step(member: &Member) -> Step {
    let name = member.to_token_stream().to_string().trim_start_matches("r#").to_owned();
    Step::Field(member.clone(), name)
}
