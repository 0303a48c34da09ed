//! Finds the `asm` statements of a file, and takes them apart.
//!
//! Unexpanded macros and CUDA's extensions make a syntax tree of a whole file unreliable, so only its tokens are used.

use std::ops::Range;
use std::sync::LazyLock;

use regex_lite::Regex;
use tree_sitter::{Parser, Tree};

use super::remark::Remark;
use super::spliced::Spliced;

pub struct Statement {
    pub line: usize,
    /// Whether the `asm` statement before it always runs just before it.
    pub follows_another: bool,
    pub is_volatile: bool,
    pub parts: Result<Parts, Remark>,
}

#[derive(Default)]
pub struct Parts {
    /// The joined strings, each character with its line.
    pub template: Vec<(char, usize)>,
    /// The outputs, then the inputs.
    pub operands: Vec<Operand>,
}

/// `[name] "=r"(expression)`.
pub struct Operand {
    pub line: usize,
    pub is_output: bool,
    pub name: Option<String>,
    pub constraint: String,
    pub expression: String,
}

#[derive(Clone, Copy)]
struct Token<'a> {
    text: &'a str,
    kind: Kind,
    /// Its offset in the file.
    start: usize,
    file: &'a Spliced,
}

impl Token<'_> {
    fn line(&self) -> usize {
        self.file.line_at(self.start)
    }

    fn is_keyword(&self) -> bool {
        matches!(self.text, "asm" | "__asm" | "__asm__")
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    String,
    RawString,
    Other,
}

/// Where a statement may end. A string can hold the same characters, so more than one is tried.
static END: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\)\s*;|$").unwrap());
const ENDS_TRIED: usize = 16;

/// The start of a directive in which `asm` is only a name: `#define asm __asm__` or `#ifndef asm`.
static ABOUT_THE_KEYWORD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\s*#\s*(?:define\s+(?:__)?asm(?:__)?\b|undef|if|elif|include|error|pragma)").unwrap()
});

/// How deep braces and other brackets may nest. Each level is indented further, so the output grows with its square.
pub const DEEPEST_NESTING: isize = 64;

pub fn nests_too_deep(mut text: impl Iterator<Item = char>) -> bool {
    let mut depth = 0;
    text.any(|character| {
        depth = 0.max(depth + isize::from("{[(".contains(character)) - isize::from("}])".contains(character)));
        depth > DEEPEST_NESTING
    })
}

pub fn too_deep(line: usize) -> Remark {
    Remark::new(line, format!("brackets nest more than {DEEPEST_NESTING} deep here; remove those that declare nothing"))
}

pub fn parse(text: &str) -> Tree {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_cpp::LANGUAGE.into()).expect("the grammar suits the parser's version");
    parser.parse(text, None).expect("nothing cancels the parse")
}

pub fn statements(text: &str) -> Vec<Statement> {
    let file = Spliced::new(text);
    let mut tokens = Vec::new();
    lex(&file, 0..file.text.len(), true, &mut tokens);
    let qualifies = |token: &&Token| {
        ["volatile", "inline", "goto"].iter().any(|qualifier| token.text.to_lowercase().contains(qualifier))
    };
    let opens = |index: usize| tokens[index + 1..].iter().find(|t| !qualifies(t)).is_some_and(|t| t.text == "(");
    let mut statements = Vec::new();
    // The offset of the last statement's `)`, unless that statement was the body of an `if` or a loop.
    let mut last_close = None;
    let mut openings = (0..tokens.len()).filter(|&index| tokens[index].is_keyword() && opens(index)).peekable();
    for (index, token) in tokens.iter().enumerate().filter(|(_, token)| token.is_keyword()) {
        let (line, is_opening) = (token.line(), openings.next_if_eq(&index).is_some());
        let mut earlier = tokens[..index].iter().rev();
        let before = earlier.clone().next().map_or(";", |token| token.text);
        if before.ends_with("define") || (!is_opening && ABOUT_THE_KEYWORD.is_match(file.line_from(line))) {
            continue;
        }
        let follows_another = earlier.find(|token| token.text != ";").is_some_and(|t| Some(t.start) == last_close);
        let limit = openings.peek().map_or(file.text.len(), |&next| tokens[next].start);
        let (inside, close) = if is_opening { arguments(&file, token.start..limit) } else { (Vec::new(), None) };
        last_close = close.filter(|_| matches!(before, ";" | "{" | "}"));
        let fault = match is_opening {
            true => "this `asm(` is never closed",
            false => "no `(` follows this `asm`; if a macro hides the statement, port the output of `nvcc -E`",
        };
        let parts = take_apart(&inside).and_then(|parts| close.map(|_| parts).ok_or_else(|| Remark::new(line, fault)));
        let is_volatile = tokens[index + 1..].iter().take_while(qualifies).any(|token| token.text.contains("volatile"));
        statements.push(Statement { line, follows_another, is_volatile, parts });
    }
    statements
}

/// The tokens after the `(` of the statement that starts `range`, and the offset of the `)` that ends them, if any.
///
/// They are read afresh, since a parser that is recovering from the code before may take a string to pieces.
fn arguments(file: &Spliced, range: Range<usize>) -> (Vec<Token<'_>>, Option<usize>) {
    let mut shortest = None;
    for end in END.find_iter(&file.text[range.clone()]).take(ENDS_TRIED) {
        let mut tokens = Vec::new();
        lex(file, range.start..range.start + end.end(), false, &mut tokens);
        let Some(open) = tokens.iter().position(|token| token.text == "(") else { continue };
        match parenthesised(&tokens[open..]) {
            Some(inside) if inside.iter().all(|token| token.text != "\"") => {
                return (inside.to_vec(), Some(tokens[open + inside.len() + 1].start));
            }
            _ => shortest = shortest.or(Some(tokens.split_off(open + 1))),
        }
    }
    (shortest.unwrap_or_default(), None)
}

/// Adds the tokens of a range of the file.
fn lex<'a>(file: &'a Spliced, range: Range<usize>, is_file: bool, tokens: &mut Vec<Token<'a>>) {
    let (offset, text) = (range.start, &file.text[range]);
    // The parser would take the `#name` in a macro's body for a directive, and skip the rest of the line.
    let tree = if is_file { parse(text) } else { parse(&text.replace('#', "+")) };
    let mut cursor = tree.walk();
    loop {
        let node = cursor.node();
        let kind = match node.kind() {
            "string_literal" => Kind::String,
            "raw_string_literal" => Kind::RawString,
            "char_literal" => Kind::Other,
            _ if cursor.goto_first_child() => continue,
            _ => Kind::Other,
        };
        let (text, start) = (&text[node.byte_range()], offset + node.start_byte());
        match node.kind() {
            "preproc_arg" if is_file && text.contains("asm") => lex(file, start..start + text.len(), false, tokens),
            "comment" => {}
            _ if text.trim().is_empty() => {}
            _ => tokens.push(Token { text, kind, start, file }),
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return;
            }
        }
    }
}

/// What stands between the `(` that `tokens` starts with and its `)`.
fn parenthesised<'a, 'b>(tokens: &'a [Token<'b>]) -> Option<&'a [Token<'b>]> {
    let mut depth = 0;
    let close = tokens.iter().position(|token| {
        depth += i32::from(token.text == "(") - i32::from(token.text == ")");
        depth == 0
    });
    tokens.get(1..close?)
}

fn take_apart(mut tokens: &[Token]) -> Result<Parts, Remark> {
    if let Some([sign, name]) = tokens.array_windows().find(|[sign, _]| sign.text.starts_with('#')) {
        return Err(for_the_preprocessor(sign, &format!("{}{}", sign.text, name.text)));
    }
    let mut parts = Parts { template: strings(&mut tokens), ..Parts::default() };
    let mut section = 0;
    while let [token, rest @ ..] = tokens {
        match (token.text, section) {
            (":" | "::", _) => section += token.text.len(),
            (",", 1..) | (_, 3) => {}
            (_, 0) => return Err(unexpected(token, "a string")),
            (_, 1 | 2) => {
                parts.operands.push(operand(&mut tokens, section == 1)?);
                continue;
            }
            _ => {
                return Err(Remark::new(token.line(), "`ptx!` can't jump to a Rust label; set a `bool`, and use `if`"));
            }
        }
        tokens = rest;
    }
    Ok(parts)
}

fn operand(tokens: &mut &[Token], is_output: bool) -> Result<Operand, Remark> {
    let (first, mut name) = (tokens[0], None);
    if let [Token { text: "[", .. }, word, Token { text: "]", .. }, rest @ ..] = *tokens {
        (name, *tokens) = (Some(word.text.to_owned()), rest);
    }
    let constraint: String = strings(tokens).into_iter().map(|(character, _)| character).collect();
    let Some(inside) = parenthesised(tokens).filter(|_| !constraint.is_empty()) else {
        return Err(unexpected(tokens.first().unwrap_or(&first), "an operand such as `\"r\"(x)`"));
    };
    *tokens = &tokens[inside.len() + 2..];
    // Tokens that touched still do, since `>>` may be two of them.
    let mut expression = String::new();
    let mut end = None;
    for token in inside {
        if end.replace(token.start + token.text.len()).is_some_and(|end| end != token.start) {
            expression.push(' ');
        }
        expression.push_str(token.text);
    }
    Ok(Operand { line: first.line(), is_output, name, constraint, expression })
}

fn unexpected(token: &Token, wanted: &str) -> Remark {
    if token.text.starts_with(|first: char| first.is_alphabetic() || first == '_') {
        return for_the_preprocessor(token, token.text);
    }
    Remark::new(token.line(), format!("expected {wanted}, found `{}`", token.text.lines().next().unwrap_or_default()))
}

fn for_the_preprocessor(token: &Token, name: &str) -> Remark {
    Remark::new(token.line(), format!("`{name}` needs the preprocessor; expand it, or port the output of `nvcc -E`"))
}

/// Takes the string literals that `tokens` starts with, and joins them.
fn strings(tokens: &mut &[Token]) -> Vec<(char, usize)> {
    let mut joined = Vec::new();
    while let [Token { text, kind: kind @ (Kind::String | Kind::RawString), start, file }, rest @ ..] = *tokens {
        let is_raw = *kind == Kind::RawString;
        let (open, close) = if is_raw { ('(', ')') } else { ('"', '"') };
        let (prefix, after) = text.split_once(open).unwrap_or_default();
        let mut characters = after.rsplit_once(close).unwrap_or_default().0.char_indices();
        while let Some((offset, written)) = characters.next() {
            let line = file.line_at(start + prefix.len() + 1 + offset);
            match (written == '\\' && !is_raw).then(|| characters.next()).flatten().map(|(_, escaped)| escaped) {
                None => joined.push((written, line)),
                Some('n') => joined.push(('\n', line)),
                Some('t' | 'r' | 'v' | 'f') => joined.push((' ', line)),
                Some(same @ ('"' | '\'' | '\\' | '%')) => joined.push((same, line)),
                // No PTX needs the others. They stay as they are, and are reported.
                Some(other) => joined.extend([('\\', line), (other, line)]),
            }
        }
        *tokens = rest;
    }
    joined
}
