//! Turns lines into text: for the checker, one to a row, and for people, indented and wrapped.

use proc_macro2::{LexError, TokenStream};
use ptx_expand::Block;
use ptx_isa::Target;

use super::remark::Remark;
use super::rust::{Binding, Rust};
use super::template::{Line, LineKind};

const WIDTH: usize = 100;

/// A finished line.
pub struct Spelled {
    pub source: usize,
    kind: LineKind,
    text: String,
}

pub fn spell(lines: &[Line], spellings: &[Rust]) -> Vec<Spelled> {
    let operand = |index: usize, is_tight| spellings[index].at(if is_tight { Binding::Postfix } else { Binding::Cast });
    lines.iter().map(|line| Spelled { source: line.source, kind: line.kind, text: line.spell(&operand) }).collect()
}

pub fn check(lines: &[Spelled], target: Option<Target>) -> Result<Block, Vec<Remark>> {
    let source = |span: proc_macro2::Span| lines.get(span.start().line.saturating_sub(1)).unwrap_or(&lines[0]).source;
    let body: Vec<&str> = lines.iter().map(|line| line.text.as_str()).collect();
    let tokens: TokenStream = body.join("\n").parse().map_err(|error: LexError| {
        vec![Remark::new(source(error.span()), "this PTX has a stray character, or a bracket without its partner")]
    })?;
    let remark = |error: ptx_expand::Error| Remark::new(source(error.span), error.message);
    ptx_expand::check(tokens, target).map_err(|errors| errors.into_iter().map(remark).collect())
}

pub fn invocation(lines: &[Spelled], is_unsafe: bool) -> String {
    if let [Spelled { text, kind: LineKind::Instruction, .. }] = lines
        && text.len() < WIDTH
    {
        return if is_unsafe { format!("unsafe {{ ptx! {{ {text} }} }}") } else { format!("ptx! {{ {text} }}") };
    }
    let mut body = String::new();
    let mut depth = 1 + usize::from(is_unsafe);
    for Spelled { kind, text, .. } in lines {
        depth = depth.saturating_sub(usize::from(*kind == LineKind::Close));
        let mut indent = "    ".repeat(depth.saturating_sub(usize::from(*kind == LineKind::Label)));
        let mut row = indent.clone();
        indent.push_str("    ");
        for piece in text.split_inclusive(", ") {
            if row.len() + piece.len() > WIDTH && !row.trim().is_empty() && *kind != LineKind::Comment {
                body.extend([std::mem::replace(&mut row, indent.clone()).trim_end(), "\n"]);
            }
            row.push_str(piece);
        }
        body.extend([row.trim_end(), "\n"]);
        depth += usize::from(*kind == LineKind::Open);
    }
    if is_unsafe { format!("unsafe {{\n    ptx! {{\n{body}    }}\n}}") } else { format!("ptx! {{\n{body}}}") }
}
