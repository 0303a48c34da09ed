//! The statements of a function.

use super::builder::{Builder, Jump};
use super::constant::Constant;
use super::declaration::{Element, Variable};
use super::scopes::Symbol;
use super::tokens::{Kind, Result, Tokens};
use super::{initialiser, instruction, order, preamble};
use crate::error::ReadError;
use crate::program::{Action, Body, Site};

/// Reads a function's braces, and all between them.
pub(super) fn read<'a>(builder: &mut Builder<'a>, tokens: &mut Tokens<'a>) -> Result<Body> {
    builder.draft.body.start = builder.program.steps.len();
    builder.site.location = None;
    if tokens.text != "{" {
        return tokens.expected("`{` or `;`");
    }
    // Where the local frame ended when each of the open braces was opened.
    let mut frame_tops = Vec::new();
    loop {
        let (start, line) = (tokens.position(), tokens.line);
        if tokens.eat("{") {
            builder.scopes.open(tokens)?;
            frame_tops.push(builder.draft.frame_top);
        } else if tokens.eat("}") {
            builder.scopes.close();
            builder.draft.frame_top = frame_tops.pop().unwrap_or(0);
            if frame_tops.is_empty() {
                builder.site = Site { line, text: tokens.since(start), ..builder.site };
                builder.push(None, Action::Return);
                return finish(builder);
            }
        } else if tokens.kind == Kind::Directive {
            directive(builder, tokens)?;
        } else if !tokens.eat(";") {
            builder.site.line = line;
            let first = builder.program.steps.len();
            statement(builder, tokens)?;
            builder.program.sites[first..].iter_mut().for_each(|site| site.text = tokens.since(start));
        }
    }
}

fn statement<'a>(builder: &mut Builder<'a>, tokens: &mut Tokens<'a>) -> Result {
    let guard = instruction::guard(builder, tokens)?;
    let name = tokens.take(Kind::Name, "an instruction")?;
    if guard.is_some() || !tokens.eat(":") {
        return instruction::read(builder, tokens, guard, name);
    }
    let symbol = if tokens.eat(".branchtargets") {
        let labels = tokens.list(";", |tokens| tokens.take(Kind::Name, "a label"))?;
        builder.draft.targets.push((labels, builder.scopes.current));
        Symbol::Targets(builder.draft.targets.len() - 1)
    } else if tokens.eat(".callprototype") || tokens.eat(".calltargets") {
        tokens.skip_past(";").map(|()| Symbol::Prototype)?
    } else {
        Symbol::Label(builder.program.steps.len())
    };
    builder.scopes.declare(name, symbol, tokens)
}

fn directive<'a>(builder: &mut Builder<'a>, tokens: &mut Tokens<'a>) -> Result {
    let is_extern = tokens.eat(".extern");
    match tokens.text {
        ".file" | ".loc" | ".pragma" => annotation(builder, tokens),
        ".global" | ".const" | ".shared" => {
            let space = tokens.advance();
            initialiser::variables(builder, tokens, space, is_extern)
        }
        ".reg" | ".local" | ".param" => {
            let is_register = tokens.advance() == ".reg";
            let element = Element::read(tokens)?;
            let declare = |tokens: &mut Tokens<'a>| {
                if is_register {
                    return registers(builder, tokens, &element);
                }
                let variable = Variable::read(tokens, &element)?;
                let symbol = builder.place_in_frame(variable.bytes(&element), element.alignment, tokens)?;
                builder.scopes.declare(variable.name, symbol, tokens)
            };
            tokens.list(";", declare).map(drop)
        }
        _ => tokens.expected("a declaration or an instruction"),
    }
}

fn registers<'a>(builder: &mut Builder<'a>, tokens: &mut Tokens<'a>, element: &Element) -> Result {
    let name = tokens.take(Kind::Name, "a name")?;
    builder.draft.declarations += 1;
    let symbol = Symbol::Registers { id: builder.draft.declarations, bits: element.ty.bits, len: element.len };
    if !tokens.eat("<") {
        return builder.scopes.declare(name, symbol, tokens);
    }
    let count = Constant::count(tokens, u32::MAX.into())?;
    tokens.expect(">")?;
    builder.scopes.declare_run(name, count, symbol, tokens)
}

/// Reads a `.file`, a `.loc` or a `.pragma`.
pub(super) fn annotation(builder: &mut Builder, tokens: &mut Tokens) -> Result {
    let number = |tokens: &mut Tokens| Constant::count(tokens, u32::MAX.into()).map(|number| number as u32);
    let position = |tokens: &mut Tokens| Ok([number(tokens)?, number(tokens)?, number(tokens)?]);
    match tokens.advance() {
        ".file" => {
            let (index, mut path) = (number(tokens)?, unquoted(tokens.take(Kind::Text, "a path")?));
            if tokens.kind == Kind::Text {
                path = std::path::Path::new(&path).join(unquoted(tokens.advance())).display().to_string();
            }
            builder.program.lines.add_file(index, path);
            while tokens.eat(",") {
                tokens.take(Kind::Number, "a number")?;
            }
        }
        ".loc" => {
            let (own, mut inlined_at) = (position(tokens)?, None);
            while tokens.eat(",") {
                if tokens.eat("inlined_at") {
                    inlined_at = Some(position(tokens)?);
                } else {
                    tokens.expect("function_name")?;
                    tokens.advance();
                    if tokens.eat("+") {
                        number(tokens)?;
                    }
                }
            }
            builder.site.location = Some(builder.program.lines.add(own, inlined_at));
        }
        _ => tokens.skip_past(";")?,
    }
    Ok(())
}

/// The text of a string literal. Compilers write the bytes that are not ASCII in octal.
fn unquoted(literal: &str) -> String {
    let (mut bytes, mut rest) = (Vec::new(), &literal.as_bytes()[1..literal.len() - 1]);
    loop {
        let (byte, after) = match rest {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', after @ ..] => {
                ((a & 7) << 6 | (b & 7) << 3 | c & 7, after)
            }
            [b'\\', byte, after @ ..] | [byte, after @ ..] => (*byte, after),
            [] => return String::from_utf8_lossy(&bytes).into_owned(),
        };
        bytes.push(byte);
        rest = after;
    }
}

/// Gives the branches their targets, and the steps their order.
fn finish(builder: &mut Builder) -> Result<Body> {
    let mut draft = std::mem::take(&mut builder.draft);
    for Jump { step, label, scope, line } in draft.jumps {
        let missing = |label: &str| ReadError { line, message: format!("there is no label `{label}` for this branch") };
        let find = |label: &str, scope| match builder.scopes.find_from(scope, label) {
            Some((Symbol::Label(target), _)) => Ok(target),
            _ => Err(missing(label)),
        };
        match (&mut builder.program.steps[step].action, builder.scopes.find_from(scope, label)) {
            (Action::Branch(target), _) => *target = find(label, scope)?,
            (Action::BranchTable(_, targets), Some((Symbol::Targets(index), _))) => {
                let (labels, scope) = &draft.targets[index];
                *targets = labels.iter().map(|label| find(label, *scope)).collect::<Result<_>>()?;
            }
            _ => return Err(missing(label)),
        }
    }
    draft.body.end = builder.program.steps.len();
    draft.body.after_preamble = preamble::separate(&mut builder.program, &draft.body);
    order::assign(&mut builder.program.steps[draft.body.start..], draft.body.start);
    if !draft.has_wgmma {
        draft.body.words = Vec::new();
    }
    Ok(draft.body)
}
