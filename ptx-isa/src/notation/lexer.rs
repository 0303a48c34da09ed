//! Splits operand lists and expressions into tokens.

use super::{Result, Scope};

/// A cursor over the tokens of one line. A token is a word, with its `$` or `.` if it has one, a `<range>` or a sign.
pub(super) struct Lexer<'a> {
    rest: &'static str,
    next: &'static str,
    pub scope: &'a Scope,
}

impl<'a> Lexer<'a> {
    /// Runs `parser` on `text`, all of which it must take.
    pub fn parse_all<T>(text: &'static str, scope: &'a Scope, parser: fn(&mut Self) -> Result<T>) -> Result<T> {
        let mut lexer = Self { rest: text, next: "", scope };
        lexer.take();
        let parsed = parser(&mut lexer)?;
        if lexer.next.is_empty() { Ok(parsed) } else { Err(format!("unexpected `{}`", lexer.next)) }
    }

    /// The next token, or `""` at the end.
    pub fn peek(&self) -> &'static str {
        self.next
    }

    pub fn take(&mut self) -> &'static str {
        let text = self.rest.trim_start_matches([' ', '\\', '\r', '\n']);
        let (token, rest) = text.split_at(token_len(text.as_bytes()));
        self.rest = rest;
        std::mem::replace(&mut self.next, token)
    }

    pub fn eat(&mut self, token: &str) -> bool {
        self.next == token && !self.take().is_empty()
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(format!("expected `{token}`, found `{}`", self.next)) }
    }

    /// Whether the next token is a word or a `$variable`.
    pub fn at_word(&self) -> bool {
        self.next != "if" && self.next.bytes().next().is_some_and(|byte| byte == b'$' || is_word_byte(byte))
    }

    /// Takes a list of words and `$sets`.
    pub fn words(&mut self) -> Result<Vec<String>> {
        let scope = self.scope;
        scope.words(std::iter::from_fn(|| self.at_word().then(|| self.take())))
    }
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'%')
}

fn token_len(text: &[u8]) -> usize {
    match text {
        [] => 0,
        [b'<', b'0'..=b'9' | b'-', ..] => text.iter().position(|&byte| byte == b'>').map_or(1, |close| close + 1),
        [b'=' | b'!' | b'<' | b'>', b'=', ..] => 2,
        [b'$' | b'.', word @ ..] => 1 + word_len(word),
        _ => word_len(text).max(1),
    }
}

fn word_len(text: &[u8]) -> usize {
    let mut len = 0;
    loop {
        match text[len..] {
            [b':', b':', ..] => len += 2,
            // As in `sp::2:4`.
            [b':', b'0'..=b'9', ..] if len > 0 => len += 1,
            [byte, ..] if is_word_byte(byte) => len += 1,
            _ => return len,
        }
    }
}
