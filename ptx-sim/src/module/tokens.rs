//! The tokens of PTX, and a cursor over them.

use std::ops::Range;

use logos::{Lexer, Logos};

use crate::error::ReadError;

pub(super) type Result<T = ()> = std::result::Result<T, ReadError>;

/// How deeply braces, brackets and operators may nest.
pub(super) const MOST_NESTING: usize = 128;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\x0c\x0b]+")]
#[logos(skip(r"//[^\n]*", allow_greedy = true))]
pub(super) enum Kind {
    /// A name, with any modifiers or components that follow it.
    #[regex(r"[A-Za-z_$%][A-Za-z0-9_$]*((\.|::)[A-Za-z0-9_$]+)*")]
    Name,
    #[regex(r"\.[A-Za-z0-9_]+(::[A-Za-z0-9_]+)*", priority = 1)]
    Directive,
    #[regex(r"[0-9][A-Za-z0-9]*")]
    #[regex(r"([0-9]+\.[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?|[0-9]+[eE][+-][0-9]+", priority = 5)]
    Number,
    #[regex(r#""([^"\\\n]|\\[^\n])*""#)]
    Text,
    #[regex(r"[-+*/&|^~!<>=?:;,@(){}\[\]]|<<|>>|<=|>=|==|!=|&&|\|\|")]
    Sign,
    #[token("/*", close_comment)]
    Comment,
    /// What is no token.
    Invalid,
    End,
}

fn close_comment(lexer: &mut Lexer<Kind>) -> bool {
    lexer.remainder().find("*/").map(|end| lexer.bump(end + 2)).is_some()
}

pub(super) struct Tokens<'a> {
    lexer: Lexer<'a, Kind>,
    /// The kind, the text and the line of the token that comes next.
    pub kind: Kind,
    pub text: &'a str,
    pub line: u32,
    /// Where it starts, and where and on which line the one before it ended.
    start: usize,
    previous_end: usize,
    previous_line: u32,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut tokens = Self {
            lexer: Kind::lexer(text),
            kind: Kind::End,
            text: "",
            line: 1,
            start: 0,
            previous_end: 0,
            previous_line: 1,
        };
        tokens.advance();
        tokens
    }

    /// Moves on, and gives the token that was next.
    pub fn advance(&mut self) -> &'a str {
        let (passed, source) = (self.text, self.lexer.source());
        (self.previous_end, self.previous_line) = (self.start + passed.len(), self.line);
        let next = self.lexer.find(|kind| *kind != Ok(Kind::Comment));
        let (kind, span) = match next {
            Some(kind) => (kind.unwrap_or(Kind::Invalid), self.lexer.span()),
            None => (Kind::End, self.previous_end..self.previous_end),
        };
        self.line += source.as_bytes()[self.start..span.start].iter().filter(|&&byte| byte == b'\n').count() as u32;
        (self.kind, self.start, self.text) = (kind, span.start, source.get(span).unwrap_or_default());
        passed
    }

    /// Where the next token starts.
    pub fn position(&self) -> usize {
        self.start
    }

    /// The text from `start` to the end of the last token that was passed.
    pub fn since(&self, start: usize) -> Range<u32> {
        start as u32..self.previous_end.max(start) as u32
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.text == text && !self.advance().is_empty()
    }

    pub fn expect(&mut self, text: &str) -> Result {
        if self.eat(text) { Ok(()) } else { self.expected(&format!("`{text}`")) }
    }

    /// The next token, which must be of this kind. An error calls it `what`.
    pub fn take(&mut self, kind: Kind, what: &str) -> Result<&'a str> {
        if self.kind == kind { Ok(self.advance()) } else { self.expected(what) }
    }

    /// The items up to `close`, with commas between them.
    pub fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return self.expected(&format!("`,` or `{close}`"));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Passes all up to and with `close`.
    pub fn skip_past(&mut self, close: &str) -> Result {
        while self.text != close && self.kind != Kind::End {
            self.advance();
        }
        self.expect(close)
    }

    /// An error about what has just been passed.
    pub fn error<T>(&self, message: impl Into<String>) -> Result<T> {
        Err(ReadError { line: self.previous_line, message: message.into() })
    }

    pub fn expected<T>(&self, what: &str) -> Result<T> {
        let found: String = self.text.chars().take(40).flat_map(char::escape_debug).collect();
        match self.kind {
            Kind::End => self.error(format!("expected {what}, but the text ends")),
            _ => Err(ReadError { line: self.line, message: format!("expected {what}, but found `{found}`") }),
        }
    }
}
