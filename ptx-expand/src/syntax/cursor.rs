//! A position in one level of a token stream.

use std::cell::RefCell;
use std::rc::Rc;

use proc_macro2::{Delimiter, Group, Ident, Spacing, Span, TokenStream, TokenTree};

use crate::editor::Notes;
use crate::error::{Error, Range, Result, bail};
use crate::limits;

pub(crate) struct Cursor {
    tokens: Vec<TokenTree>,
    pub position: usize,
    /// What an error points at when there is no token at all.
    surrounding: Span,
    depth: usize,
    /// Where an editor wants what is seen here.
    pub notes: Option<Rc<RefCell<Notes>>>,
}

impl Cursor {
    pub fn new(tokens: TokenStream, surrounding: Span) -> Self {
        let tokens = tokens.into_iter().map(unwrap_fragment).collect();
        Self { tokens, position: 0, surrounding, depth: 0, notes: None }
    }

    /// A cursor over the inside of `group`.
    pub fn enter(&self, group: &Group) -> Result<Self> {
        if self.depth == limits::NESTING {
            bail!(group.span(), "this is nested more than {} levels deep; flatten it", limits::NESTING);
        }
        Ok(Self { depth: self.depth + 1, notes: self.notes.clone(), ..Self::new(group.stream(), group.span()) })
    }

    /// Tells an editor, if one runs the macro.
    pub fn note(&self, write: impl FnOnce(&mut Notes)) {
        if let Some(notes) = &self.notes {
            write(&mut notes.borrow_mut());
        }
    }

    pub fn at_end(&self) -> bool {
        self.position >= self.tokens.len()
    }

    pub fn peek(&self) -> Option<&TokenTree> {
        self.peek_at(0)
    }

    pub fn peek_at(&self, ahead: usize) -> Option<&TokenTree> {
        self.tokens.get(self.position + ahead)
    }

    pub fn take(&mut self) -> Option<TokenTree> {
        let token = self.peek()?.clone();
        self.position += 1;
        Some(token)
    }

    pub fn rest(&self) -> &[TokenTree] {
        &self.tokens[self.position..]
    }

    /// The tokens taken since `start`.
    pub fn since(&self, start: usize) -> &[TokenTree] {
        &self.tokens[start..self.position]
    }

    pub fn range_since(&self, start: usize) -> Range {
        Range::of(self.since(start))
    }

    /// The span of the next token, or at the end, of the last.
    pub fn span(&self) -> Span {
        self.peek().or(self.tokens.last()).map_or(self.surrounding, TokenTree::span)
    }

    /// Whether `text` comes next: a word, or punctuation such as `,` or `..=`.
    pub fn at(&self, text: &str) -> bool {
        let is_sign = |(ahead, sign)| {
            let Some(TokenTree::Punct(punct)) = self.peek_at(ahead) else { return false };
            punct.as_char() == sign && (ahead + 1 == text.len() || punct.spacing() == Spacing::Joint)
        };
        if let Some(TokenTree::Ident(word)) = self.peek() {
            word == text
        } else {
            text.chars().enumerate().all(is_sign)
        }
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let (found, is_word) = (self.at(text), matches!(self.peek(), Some(TokenTree::Ident(_))));
        self.position += usize::from(found) * if is_word { 1 } else { text.len() };
        found
    }

    pub fn ident(&mut self) -> Option<Ident> {
        let Some(TokenTree::Ident(ident)) = self.peek() else { return None };
        let ident = ident.clone();
        self.position += 1;
        Some(ident)
    }

    pub fn group_at(&self, ahead: usize, delimiter: Delimiter) -> Option<&Group> {
        match self.peek_at(ahead) {
            Some(TokenTree::Group(group)) if group.delimiter() == delimiter => Some(group),
            _ => None,
        }
    }

    pub fn group(&mut self, delimiter: Delimiter) -> Option<Group> {
        let group = self.group_at(0, delimiter)?.clone();
        self.position += 1;
        Some(group)
    }

    /// Puts the tokens of a `macro_rules!` fragment in its place, if one comes next.
    pub fn open_fragment(&mut self) {
        while let Some(group) = self.group_at(0, Delimiter::None) {
            let inside = group.stream().into_iter().map(unwrap_fragment);
            self.tokens.splice(self.position..=self.position, inside);
        }
    }

    /// An error that says what should come next.
    pub fn expected(&self, what: &str) -> Error {
        let found = match self.peek() {
            Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::None => String::new(),
            Some(TokenTree::Group(group)) => format!(", found `{:.1}`", group.to_string()),
            Some(token) => format!(", found `{token}`"),
            None if self.tokens.is_empty() => " in here".into(),
            None => " after this".into(),
        };
        Error::new(self.span(), format!("expected {what}{found}"))
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    /// Takes a comma unless the tokens end here. `what` lists all that may come next.
    pub fn comma_or_end(&mut self, what: &str) -> Result<()> {
        if self.eat(",") || self.at_end() { Ok(()) } else { Err(self.expected(what)) }
    }

    /// Parses the rest as items with commas between them, and perhaps one after the last.
    pub fn comma_separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.at_end() {
            items.push(item(self)?);
            self.comma_or_end("`,`")?;
        }
        Ok(items)
    }
}

/// A fragment of one token needs no invisible group to hold it together.
fn unwrap_fragment(mut token: TokenTree) -> TokenTree {
    while let TokenTree::Group(group) = &token
        && group.delimiter() == Delimiter::None
        && let mut inside = group.stream().into_iter()
        && let (Some(only), None) = (inside.next(), inside.next())
    {
        token = only;
    }
    token
}
