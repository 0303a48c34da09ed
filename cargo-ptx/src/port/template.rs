//! Cuts a statement's PTX into lines, each one instruction, declaration, label, brace or comment.

use std::sync::LazyLock;

use ptx_isa::Effects;
use regex_lite::Regex;

use super::expression::{self, Expression};
use super::remark::Remark;
use super::source::{self, Parts};

#[derive(Clone)]
pub struct Line {
    /// The line of the C source.
    pub source: usize,
    pub kind: LineKind,
    pub pieces: Vec<Piece>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum LineKind {
    Instruction,
    Declaration,
    Label,
    Open,
    Close,
    Comment,
}

#[derive(Clone, PartialEq)]
pub enum Piece {
    Mnemonic(String),
    /// A register or a label.
    Name(String),
    /// The index of an operand.
    Operand(usize),
    Text(String),
    Space,
}

/// Operand `n` stands in the text as the character `n` places after this one, which is for private use.
const MARK: u32 = 0xF0000;

static ESCAPE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"%(?:[%={|}]|(\d+)|\[(\w+)\])").unwrap());

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let kinds = [
        r"(?<comment>//[^\n]*|/\*(?s:.*?)\*/)",
        r"(?<space>\s+)",
        r"(?<number>0[xXfFdD][[:xdigit:]]+U?|(?:\d+\.?\d*|\.\d+)[eE][+-]?\d+|\d[\w.]*|\.\d+\b)",
        r"(?<word>[%$][\w$]+|[A-Za-z_][\w$]*)(?<modifiers>(?:(?:\.|::)\w+)*)",
        r"(?:(?:\.|::)\w+)+|.",
    ];
    Regex::new(&kinds.join("|")).unwrap()
});

/// The lines of a statement whose operands are numbered from `first`.
pub fn lines(parts: &Parts, first: usize) -> Result<Vec<Line>, Remark> {
    let (text, sources) = substitute(parts)?;
    if source::nests_too_deep(text.chars()) {
        return Err(source::too_deep(sources[0]));
    }
    let mut splitter = Splitter::default();
    for token in TOKEN.captures_iter(&text) {
        let whole = token.get(0).expect("group 0 is the whole match");
        let (text, source) = (whole.as_str(), sources[whole.start()]);
        let mark = text.chars().next().and_then(|first| u32::from(first).checked_sub(MARK)).map(|index| index as usize);
        if token.name("comment").is_some() {
            for line in text.trim_start_matches(['/', '*', '!']).trim_end_matches("*/").lines() {
                let pieces = vec![Piece::Text(format!("// {}", line.trim().replace(|c| u32::from(c) >= MARK, "…")))];
                splitter.lines.push(Line { source, kind: LineKind::Comment, pieces });
            }
        } else if token.name("space").is_some() {
            splitter.space();
        } else if let Some(word) = token.name("word") {
            splitter.word(word.as_str(), &token["modifiers"], source);
        } else if let Some(index) = mark.filter(|index| *index < parts.operands.len()) {
            splitter.push(Piece::Operand(first + index), source);
        } else if token.name("number").is_some() {
            splitter.push(Piece::Text(number(text)), source);
        } else {
            splitter.sign(text, source);
        }
    }
    if splitter.current.is_some() {
        splitter.sign(";", 0);
    }
    Ok(splitter.lines)
}

/// Does what the C compiler does with `%`. The second result is the source line of each byte.
fn substitute(Parts { template, operands }: &Parts) -> Result<(String, Vec<usize>), Remark> {
    let written: String = template.iter().map(|(character, _)| character).collect();
    let lines: Vec<usize> = template.iter().flat_map(|&(c, line)| std::iter::repeat_n(line, c.len_utf8())).collect();
    let (mut text, mut sources, mut done) = (String::new(), Vec::new(), 0);
    for escape in ESCAPE.captures_iter(&written) {
        let whole = escape.get(0).expect("group 0 is the whole match");
        let (spelled, line) = (whole.as_str(), lines[whole.start()]);
        text.push_str(&written[done..whole.start()]);
        sources.extend(&lines[done..whole.start()]);
        done = whole.end();
        let index = match (escape.get(1), escape.get(2)) {
            (Some(digits), _) => digits.as_str().parse().ok().filter(|index| *index < operands.len()),
            (_, Some(name)) => operands.iter().position(|operand| operand.name.as_deref() == Some(name.as_str())),
            _ => {
                // `%=` keeps labels apart, which `ptx!` does anyway.
                text.push_str(spelled[1..].trim_start_matches('='));
                sources.resize(text.len(), line);
                continue;
            }
        };
        let index = index.ok_or_else(|| Remark::new(line, format!("there is no operand `{spelled}`")))?;
        let operand = &operands[index];
        let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let follows_word = text.ends_with("::") || text.strip_suffix('.').unwrap_or(&text).ends_with(is_word);
        let touches_word = follows_word || written[done..].starts_with(is_word);
        if operand.constraint == "C" || (touches_word && matches!(operand.constraint.as_str(), "n" | "i")) {
            let Ok(Expression::Integer(digits, _)) = expression::parse(&operand.expression) else {
                let advice = "write out each case, or pass it to a `macro_rules!`";
                let message = format!("`{}` is pasted into the PTX as text; {advice}", operand.expression);
                return Err(Remark::new(line, message));
            };
            text.push_str(&digits);
        } else {
            text.extend(char::from_u32(MARK + index as u32));
        }
        sources.resize(text.len(), line);
    }
    text.push_str(&written[done..]);
    sources.extend(&lines[done..]);
    Ok((text, sources))
}

/// Respells the literals that Rust would read differently: `010`, `1.` and `.5`.
fn number(text: &str) -> String {
    let is_bits = matches!(text.as_bytes(), [b'0', b'f' | b'F' | b'd' | b'D', ..]);
    match expression::number(text).filter(|_| !is_bits) {
        Some(Expression::Integer(digits, _) | Expression::Float(digits)) => digits,
        _ => text.into(),
    }
}

#[derive(Default)]
struct Splitter {
    lines: Vec<Line>,
    current: Option<Line>,
}

impl Splitter {
    fn pieces(&self) -> &[Piece] {
        self.current.as_ref().map_or(&[], |line| &line.pieces)
    }

    fn push(&mut self, piece: Piece, source: usize) {
        let is_modifier = matches!(&piece, Piece::Text(text) if text.starts_with(['.', ';', ':']));
        if !is_modifier && matches!(self.pieces().last(), Some(Piece::Mnemonic(_))) {
            self.space();
        }
        let kind = if is_modifier { LineKind::Declaration } else { LineKind::Instruction };
        self.current.get_or_insert(Line { source, kind, pieces: Vec::new() }).pieces.push(piece);
    }

    fn space(&mut self) {
        let Some(Line { pieces, .. }) = &mut self.current else { return };
        match pieces.last() {
            Some(Piece::Space) => {}
            Some(Piece::Text(text)) if matches!(text.as_str(), "[" | "{" | "@" | "!") => {}
            _ => pieces.push(Piece::Space),
        }
    }

    fn unspace(&mut self) {
        self.current.as_mut().and_then(|line| line.pieces.pop_if(|piece| *piece == Piece::Space));
    }

    fn word(&mut self, word: &str, modifiers: &str, source: usize) {
        let starts_instruction = match self.pieces() {
            [] => true,
            [Piece::Text(at), .., Piece::Name(_) | Piece::Operand(_), Piece::Space] if at == "@" => {
                !self.pieces().iter().any(|piece| matches!(piece, Piece::Mnemonic(_)))
            }
            _ => false,
        };
        if starts_instruction {
            return self.push(Piece::Mnemonic(format!("{word}{modifiers}")), source);
        }
        self.push(Piece::Name(word.into()), source);
        if !modifiers.is_empty() {
            self.push(Piece::Text(modifiers.into()), source);
        }
    }

    fn sign(&mut self, sign: &str, source: usize) {
        let is_instruction = self.current.as_ref().is_some_and(|line| line.kind == LineKind::Instruction);
        if matches!(sign, "," | ";" | ":" | "]" | "}") || (is_instruction && sign.starts_with('.')) {
            self.unspace();
        }
        let is_offset = sign == "+" && matches!(self.pieces().last(), Some(Piece::Name(_) | Piece::Operand(_)));
        if is_offset {
            self.space();
        }
        let text = Piece::Text(sign.into());
        match (sign, self.current.as_mut().map(|line| &mut line.pieces[..])) {
            (";", None) => {}
            ("{", None) => self.lines.push(Line { source, kind: LineKind::Open, pieces: vec![text] }),
            ("}", None) => self.lines.push(Line { source, kind: LineKind::Close, pieces: vec![text] }),
            (":", Some([Piece::Mnemonic(name)])) => {
                let pieces = vec![Piece::Name(name.clone()), text];
                self.lines.extend(self.current.take().map(|line| Line { kind: LineKind::Label, pieces, ..line }));
            }
            (_, Some([.., Piece::Mnemonic(mnemonic)])) if sign.starts_with('.') => mnemonic.push_str(sign),
            _ => {
                self.push(text, source);
                match sign {
                    ";" => self.lines.extend(self.current.take()),
                    _ if is_offset || sign == "," => self.space(),
                    _ => {}
                }
            }
        }
    }
}

impl Line {
    pub fn mnemonic(&self) -> Option<&str> {
        self.pieces.iter().find_map(|piece| if let Piece::Mnemonic(text) = piece { Some(text.as_str()) } else { None })
    }

    /// What its instruction does, if it has one that the table knows.
    pub fn effects(&self) -> Effects {
        let forms = self.mnemonic().and_then(|text| ptx_isa::lookup(&text.split('.').collect::<Vec<_>>()).ok());
        forms.map(|forms| forms[0].effects).unwrap_or_default()
    }

    /// The registers and labels that it names.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.pieces.iter().filter_map(|piece| if let Piece::Name(name) = piece { Some(name.as_str()) } else { None })
    }

    /// The registers or the label that it declares, and whether each is an array.
    pub fn declarations(&self) -> impl Iterator<Item = (&str, bool)> {
        let pieces = if matches!(self.kind, LineKind::Declaration | LineKind::Label) { &self.pieces[..] } else { &[] };
        pieces.array_windows().filter_map(|pair| match pair {
            [Piece::Name(name), next] => Some((name.as_str(), matches!(next, Piece::Text(text) if text == "<"))),
            _ => None,
        })
    }

    /// How many scopes it opens; a `}` opens -1.
    pub fn opens(&self) -> isize {
        isize::from(self.kind == LineKind::Open) - isize::from(self.kind == LineKind::Close)
    }

    /// The text. `operand` is told whether a sign or a selector is attached to the operand.
    pub fn spell(&self, operand: &dyn Fn(usize, bool) -> String) -> String {
        let text_at = |index: Option<usize>| match index.and_then(|index| self.pieces.get(index)) {
            Some(Piece::Text(text)) => text.as_str(),
            _ => "",
        };
        let spell = |(at, piece): (usize, &Piece)| match piece {
            Piece::Mnemonic(text) | Piece::Name(text) | Piece::Text(text) => text.clone(),
            Piece::Space => " ".into(),
            Piece::Operand(index) => operand(
                *index,
                matches!(text_at(at.checked_sub(1)), "-" | "!") || text_at(Some(at + 1)).starts_with('.'),
            ),
        };
        self.pieces.iter().enumerate().map(spell).collect()
    }
}
