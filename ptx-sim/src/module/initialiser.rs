//! Variables outside the local frame, and what they start as.

use super::builder::Builder;
use super::constant::Constant;
use super::declaration::{Element, Variable};
use super::scopes::Symbol;
use super::tokens::{Kind, Result, Tokens};
use crate::memory::SharedVariable;
use ptx_model::Geometry;

/// One scalar of an initialiser.
struct Initial<'a> {
    index: usize,
    /// The name whose address is added to the value.
    symbol: Option<&'a str>,
    value: u64,
    /// The bits that are then picked from the sum.
    mask: u64,
}

/// Reads the rest of a declaration in `.global`, `.const` or `.shared`, after its state space.
pub(super) fn variables<'a>(
    builder: &mut Builder<'a>,
    tokens: &mut Tokens<'a>,
    space: &str,
    is_extern: bool,
) -> Result {
    let element = Element::read(tokens)?;
    let declare = |tokens: &mut Tokens<'a>| {
        let variable = Variable::read(tokens, &element)?;
        match space {
            ".shared" => shared(builder, tokens, &element, &variable, is_extern),
            _ if is_extern && builder.scopes.find(variable.name).is_some() => Ok(()),
            _ if is_extern => builder.scopes.declare(variable.name, Symbol::External, tokens),
            _ => global(builder, tokens, &element, variable, space == ".const"),
        }
    };
    tokens.list(";", declare).map(drop)
}

fn shared<'a>(
    builder: &mut Builder<'a>,
    tokens: &Tokens,
    element: &Element,
    variable: &Variable<'a>,
    is_extern: bool,
) -> Result {
    let (name, bytes) = (variable.name, variable.bytes(element));
    if bytes > Geometry::MOST_SHARED {
        return tokens.error(format!("no GPU gives a block {bytes} bytes of shared memory"));
    }
    let size = (!variable.is_unsized && (bytes > 0 || !is_extern)).then_some(bytes);
    let variables = &mut builder.program.shared_variables;
    variables.push(SharedVariable { name: name.into(), size, alignment: element.alignment });
    builder.scopes.declare(name, Symbol::Shared(variables.len() - 1), tokens)
}

fn global<'a>(
    builder: &mut Builder<'a>,
    tokens: &mut Tokens<'a>,
    element: &Element,
    mut variable: Variable<'a>,
    is_constant: bool,
) -> Result {
    let mut initials = Vec::new();
    if tokens.eat("=") {
        let end = aggregate(tokens, element, &variable.scalars, 0, &mut initials)?;
        if variable.is_unsized {
            variable.scalars[0] = end;
        } else if end > variable.scalars[0] {
            return tokens.error(format!("`{}` has more values than room", variable.name));
        }
    }
    let (name, size) = (variable.name, element.scalar_bytes());
    let bytes = variable.scalars[0].saturating_mul(size);
    let Ok(start) = builder.program.device.allocate_variable(bytes, element.alignment, is_constant) else {
        return tokens.error(format!("the device has no room for the {bytes} bytes of `{name}`"));
    };
    // A function's own variable may have the name of another.
    let key = if builder.program.globals.contains_key(name) { format!("{name} at {start}") } else { name.into() };
    builder.program.globals.insert(key, start..start + bytes as u64);
    builder.scopes.declare(name, Symbol::Address(start), tokens)?;
    for Initial { index, symbol, value, mask } in initials {
        let address = match symbol.map(|name| (name, builder.scopes.find(name))) {
            None => 0,
            Some((_, Some((Symbol::Address(address), _)))) => address,
            Some((_, Some((Symbol::Function(index), _)))) => builder.function_address(index),
            Some((name, _)) => {
                return tokens.error(format!("`{name}` is no function, and no global or constant variable"));
            }
        };
        let bits = u128::from((address.wrapping_add(value) & mask).wrapping_shr(mask.trailing_zeros()));
        assert!(index < variable.scalars[0], "`aggregate` has counted it");
        // SAFETY: the scalar lies in the variable, which no kernel can be using yet.
        unsafe {
            std::ptr::with_exposed_provenance_mut::<u8>(start as usize + index * size)
                .copy_from(bits.to_le_bytes().as_ptr(), size)
        };
    }
    Ok(())
}

/// Reads a scalar or a list in braces, whose sizes are `scalars` and which starts at `first`. It gives the end of
/// what it has filled.
fn aggregate<'a>(
    tokens: &mut Tokens<'a>,
    element: &Element,
    scalars: &[usize],
    first: usize,
    initials: &mut Vec<Initial<'a>>,
) -> Result<usize> {
    if scalars.len() == 1 || !tokens.eat("{") {
        initials.push(scalar(tokens, element, first)?);
        return Ok(first + 1);
    }
    let mut next = first;
    let mut item = |tokens: &mut Tokens<'a>| {
        let whole = if tokens.text == "{" { next.saturating_add(scalars[1]) } else { 0 };
        next = aggregate(tokens, element, &scalars[1..], next, initials)?.max(whole).min(usize::MAX / 2);
        Ok(())
    };
    tokens.list("}", &mut item)?;
    Ok(next)
}

fn scalar<'a>(tokens: &mut Tokens<'a>, element: &Element, index: usize) -> Result<Initial<'a>> {
    if tokens.kind == Kind::Name && !Constant::is_next(tokens) {
        let mut name = tokens.advance();
        // A global address is a generic one too.
        if name == "generic" && tokens.eat("(") {
            name = tokens.take(Kind::Name, "a name")?;
            tokens.expect(")")?;
        }
        let value = if matches!(tokens.text, "+" | "-") { Constant::integer(tokens)? } else { 0 };
        return Ok(Initial { index, symbol: Some(name), value, mask: u64::MAX });
    }
    match Constant::read(tokens)? {
        Constant::Integer(mask, _) if tokens.eat("(") => {
            let whole = match tokens.kind {
                Kind::Name if !Constant::is_next(tokens) => scalar(tokens, element, index)?,
                _ => Initial { index, symbol: None, value: Constant::integer(tokens)?, mask },
            };
            tokens.expect(")").map(|()| Initial { mask, ..whole })
        }
        constant => match constant.bits(element.ty) {
            Some(value) => Ok(Initial { index, symbol: None, value, mask: u64::MAX }),
            None => tokens.error(format!("a float can't be the value of a `.{}`", element.ty)),
        },
    }
}
