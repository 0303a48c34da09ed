//! What stands at the top of a module.

use std::sync::Arc;

use ptx_model::geometry::volume;

use super::body;
use super::builder::{Builder, Draft};
use super::constant::Constant;
use super::declaration::{Element, Variable, skip_attribute};
use super::initialiser;
use super::scopes::Symbol;
use super::tokens::{Kind, Result, Tokens};
use crate::error::ReadError;
use crate::memory::{Global, window};
use crate::program::{Builtin, Directives, Function, Parameter, Passed, Program};

const MOST_TEXT: usize = 256 << 20;
const MOST_PARAMETER_BYTES: usize = 32_764;

pub(crate) fn read(text: &str, device: &Arc<Global>) -> Result<Program> {
    if text.len() > MOST_TEXT {
        return Err(ReadError {
            line: 1,
            message: format!("a module may have at most {} MiB of text", MOST_TEXT >> 20),
        });
    }
    let (mut builder, mut tokens) = (Builder::new(Program::new(Arc::clone(device), text.into())), Tokens::new(text));
    header(&mut builder, &mut tokens)?;
    while tokens.kind != Kind::End {
        item(&mut builder, &mut tokens)?;
    }
    Ok(builder.program)
}

fn header(builder: &mut Builder, tokens: &mut Tokens) -> Result {
    tokens.expect(".version")?;
    tokens.take(Kind::Number, "a version")?;
    tokens.expect(".target")?;
    builder.program.target = tokens.take(Kind::Name, "a target")?.into();
    builder.target = builder.program.target.parse().ok();
    while tokens.eat(",") {
        tokens.take(Kind::Name, "an option of the target")?;
    }
    if tokens.eat(".address_size") && !tokens.eat("64") {
        return tokens.error("only 64-bit addresses are supported");
    }
    Ok(())
}

fn item<'a>(builder: &mut Builder<'a>, tokens: &mut Tokens<'a>) -> Result {
    let is_extern = tokens.eat(".extern");
    while tokens.eat(".visible") || tokens.eat(".weak") || tokens.eat(".common") {}
    match tokens.text {
        ".entry" | ".func" => function(builder, tokens),
        ".global" | ".const" | ".shared" => {
            let space = tokens.advance();
            initialiser::variables(builder, tokens, space, is_extern)
        }
        ".file" | ".loc" | ".pragma" => body::annotation(builder, tokens),
        // Debugging data, which has no braces of its own.
        ".section" => tokens.skip_past("}"),
        ".alias" => alias(builder, tokens),
        _ => tokens.expected("a function or a variable"),
    }
}

fn alias(builder: &mut Builder, tokens: &mut Tokens) -> Result {
    tokens.advance();
    let function = |tokens: &mut Tokens| match builder.scopes.find(tokens.text) {
        Some((Symbol::Function(index), _)) => Ok(tokens.advance()).map(|_| index),
        _ => tokens.expected("a function"),
    };
    match tokens.list(";", function)?[..] {
        [alias, function] if builder.program.functions[alias].body.is_none() => {
            builder.program.functions[alias].alias = Some(function);
            Ok(())
        }
        _ => tokens.error("`.alias` takes a function with no body, and another function"),
    }
}

fn function<'a>(builder: &mut Builder<'a>, tokens: &mut Tokens<'a>) -> Result {
    let is_kernel = tokens.advance() == ".entry";
    if tokens.eat(".attribute") {
        skip_attribute(tokens)?;
    }
    builder.draft = Draft::default();
    builder.scopes.open(tokens)?;
    let own_scope = builder.scopes.current;
    if !is_kernel && tokens.eat("(") {
        builder.draft.body.results = tokens.list(")", |tokens| passed(builder, tokens))?;
    }
    let name = tokens.take(Kind::Name, "the function's name")?;
    builder.scopes.close();
    let index = declare(builder, tokens, name, is_kernel)?;
    builder.scopes.current = own_scope;
    let mut parameters = Vec::new();
    if is_kernel && tokens.eat("(") {
        tokens.list(")", |tokens| parameter(builder, tokens, &mut parameters))?;
    } else if tokens.eat("(") {
        builder.draft.body.arguments = tokens.list(")", |tokens| passed(builder, tokens))?;
    }
    let directives = directives(tokens)?;
    if !tokens.eat(";") {
        if builder.program.functions[index].body.is_some() {
            return tokens.error(format!("`{name}` is defined twice"));
        }
        let body = Some(body::read(builder, tokens)?);
        let function = &mut builder.program.functions[index];
        (function.body, function.parameters, function.directives) = (body, parameters, directives);
    }
    builder.scopes.leave_function();
    Ok(())
}

/// The index of a function, which may have been declared before.
fn declare<'a>(builder: &mut Builder<'a>, tokens: &Tokens, name: &'a str, is_kernel: bool) -> Result<usize> {
    let functions = &mut builder.program.functions;
    match builder.scopes.find(name) {
        Some((Symbol::Function(index), _)) if functions[index].is_kernel == is_kernel => Ok(index),
        _ => {
            functions.push(Function {
                name: name.into(),
                is_kernel,
                builtin: Builtin::named(name),
                ..Function::default()
            });
            builder.scopes.declare(name, Symbol::Function(functions.len() - 1), tokens).map(|()| functions.len() - 1)
        }
    }
}

/// A parameter of a kernel.
fn parameter<'a>(builder: &mut Builder<'a>, tokens: &mut Tokens<'a>, parameters: &mut Vec<Parameter>) -> Result {
    tokens.expect(".param")?;
    let element = Element::read(tokens)?;
    let variable = Variable::read(tokens, &element)?;
    let offset = parameters.last().map_or(0, |last| last.offset + last.size).next_multiple_of(element.alignment);
    let size = variable.bytes(&element);
    if offset + size > MOST_PARAMETER_BYTES {
        return tokens.error(format!("a kernel's parameters may have at most {MOST_PARAMETER_BYTES} bytes"));
    }
    parameters.push(Parameter { name: variable.name.into(), offset, size });
    builder.scopes.declare(variable.name, Symbol::Address(window::PARAMETERS + offset as u64), tokens)
}

/// A parameter or a result of a function.
fn passed<'a>(builder: &mut Builder<'a>, tokens: &mut Tokens<'a>) -> Result<Passed> {
    let is_register = tokens.eat(".reg");
    if !is_register {
        tokens.expect(".param")?;
    }
    let element = Element::read(tokens)?;
    let variable = Variable::read(tokens, &element)?;
    let (size, bits) = (variable.bytes(&element), element.ty.bits);
    let (symbol, passed) = if !is_register {
        let symbol = builder.place_in_frame(size, element.alignment, tokens)?;
        (symbol, Passed::Frame { offset: builder.draft.frame_top - size, size })
    } else if variable.scalars == [1] && bits <= 64 {
        builder.draft.declarations += 1;
        let id = builder.draft.declarations;
        (Symbol::Registers { id, bits, len: 1 }, Passed::Register(builder.register((id, 0, 0), bits)))
    } else {
        return tokens.error("a `.reg` parameter must be a scalar of at most 64 bits");
    };
    builder.scopes.declare(variable.name, symbol, tokens).map(|()| passed)
}

fn directives(tokens: &mut Tokens) -> Result<Directives> {
    let mut directives = Directives::default();
    while tokens.kind == Kind::Directive {
        match tokens.advance() {
            ".maxntid" => directives.max_threads = Some(volume(sizes(tokens)?).min(1024) as u32),
            ".reqntid" => directives.block = Some(sizes(tokens)?),
            ".reqnctapercluster" => directives.cluster = Some(sizes(tokens)?),
            ".maxclusterrank" => directives.max_cluster_blocks = Some(sizes(tokens)?[0]),
            ".explicitcluster" => directives.explicit_cluster = true,
            ".maxnreg" | ".minnctapersm" | ".maxnctapersm" | ".abi_preserve" | ".abi_preserve_control" => {
                _ = sizes(tokens)?
            }
            ".noreturn" => {}
            ".pragma" => tokens.skip_past(";")?,
            other => return tokens.error(format!("the directive `{other}` is not supported on a function")),
        }
    }
    Ok(directives)
}

fn sizes(tokens: &mut Tokens) -> Result<[u32; 3]> {
    let mut sizes = [1; 3];
    for (axis, size) in sizes.iter_mut().enumerate() {
        if axis == 0 || tokens.eat(",") {
            *size = Constant::count(tokens, 1 << 16)? as u32;
        }
    }
    Ok(sizes)
}
