//! Declarations of variables, registers and parameters.

use ptx_isa::Type;

use super::constant::Constant;
use super::tokens::{Kind, MOST_NESTING, Result, Tokens};
use crate::memory::Global;

/// The largest alignment that anything may ask for.
const MOST_ALIGNED: u64 = 1 << 16;

/// What stands between a state space and the names.
#[derive(Clone, Copy)]
pub(super) struct Element {
    pub ty: Type,
    /// The length of a vector, or 1.
    pub len: usize,
    pub alignment: usize,
}

impl Element {
    pub fn read(tokens: &mut Tokens) -> Result<Self> {
        let (mut ty, mut len, mut alignment, mut is_pointer) = (None, 1, None, false);
        while tokens.kind == Kind::Directive {
            match tokens.advance() {
                ".align" => match Constant::count(tokens, MOST_ALIGNED)? {
                    value if !value.is_power_of_two() => return tokens.error("an alignment must be a power of two"),
                    // After `.ptr`, it is that of what is pointed to.
                    value => alignment = if is_pointer { alignment } else { Some(value as usize) },
                },
                ".v2" => len = 2,
                ".v4" => len = 4,
                ".v8" => len = 8,
                ".ptr" => is_pointer = true,
                ".global" | ".shared" | ".const" | ".local" if is_pointer => {}
                ".attribute" => skip_attribute(tokens)?,
                // A handle is opaque, and only instructions that have no model take it.
                ".texref" | ".samplerref" | ".surfref" => ty = Type::named("u64"),
                word => match Type::named(&word[1..]).filter(|ty| ty.bits >= 8 || *ty == Type::PREDICATE) {
                    Some(named) if ty.is_none() => ty = Some(named),
                    _ => return tokens.error(format!("`{word}` doesn't belong in this declaration")),
                },
            }
        }
        let Some(ty) = ty else { return tokens.expected("a type") };
        Ok(Self { ty, len, alignment: alignment.unwrap_or(ty.bits.div_ceil(8) as usize * len) })
    }

    /// The bytes of one scalar.
    pub fn scalar_bytes(&self) -> usize {
        self.ty.bits.div_ceil(8) as usize
    }
}

/// Passes the parentheses after `.attribute`.
pub(super) fn skip_attribute(tokens: &mut Tokens) -> Result {
    tokens.expect("(")?;
    let mut open = 1;
    while open > 0 && tokens.kind != Kind::End {
        open += i32::from(tokens.text == "(") - i32::from(tokens.text == ")");
        tokens.advance();
    }
    Ok(())
}

/// A name in memory, with the sizes of its array.
pub(super) struct Variable<'a> {
    pub name: &'a str,
    /// The number of scalars in the whole, then in each element of the outermost array, and so on down to 1. With
    /// `[]`, the whole is given as 0.
    pub scalars: Vec<usize>,
    pub is_unsized: bool,
}

impl<'a> Variable<'a> {
    pub fn read(tokens: &mut Tokens<'a>, element: &Element) -> Result<Self> {
        let name = tokens.take(Kind::Name, "a name")?;
        let (mut lengths, mut is_unsized) = (Vec::new(), false);
        while lengths.len() < MOST_NESTING && tokens.eat("[") {
            is_unsized |= lengths.is_empty() && tokens.text == "]";
            lengths.push(if lengths.is_empty() && is_unsized { 0 } else { Constant::integer(tokens)? });
            tokens.expect("]")?;
        }
        lengths.extend((element.len > 1).then_some(element.len as u64));
        let mut scalars = vec![1];
        for length in lengths.into_iter().rev() {
            match length
                .checked_mul(scalars[0] as u64)
                .filter(|&count| count <= (Global::CAPACITY / element.scalar_bytes()) as u64)
            {
                Some(count) => scalars.insert(0, count as usize),
                None => {
                    return tokens
                        .error(format!("`{name}` is larger than the device's {} GiB", Global::CAPACITY >> 30));
                }
            }
        }
        Ok(Self { name, scalars, is_unsized })
    }

    pub fn bytes(&self, element: &Element) -> usize {
        self.scalars[0] * element.scalar_bytes()
    }
}
