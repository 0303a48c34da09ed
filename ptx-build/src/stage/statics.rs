//! What PTX allows of the pointers in a static's first value.

use ptx_isa::Version;

use super::llvm::{Kind, Module, Value};
use super::{demangled, pointers};
use crate::error::{Error, Result};
use crate::version::Need;

/// The PTX versions that the statics need.
pub(super) fn needs(module: &Module) -> Result<Vec<Need>> {
    let mut needs = Vec::new();
    for variable in module.variables() {
        let (name, ty) = (demangled(&variable.name()), variable.content_type());
        if referred_to(variable)
            .into_iter()
            .flat_map(|next| pointers::reachable(next, referred_to))
            .any(|it| it == variable)
        {
            // A value with no name of its own is on a circle that has one with a name.
            if rustc_demangle::try_demangle(&variable.name()).is_ok() || variable.is_exported() {
                return Err(Error::new(format!(
                    "the static `{name}` refers to itself, which a GPU's statics can't; use an index in place of the \
                     reference"
                )));
            }
        }
        // rustc gives a static as a flat list of bytes and pointers.
        let fields = ty.fields().into_iter().enumerate();
        let offsets = fields
            .filter(|(_, field)| matches!(field.kind(), Kind::Pointer(_)))
            .map(|(index, _)| module.offset_of(ty, index));
        if offsets.into_iter().any(|offset| offset % 8 != 0 || module.size_of(ty) % 8 != 0) {
            needs.push(Need::new(Version::new(7, 1), format!("the pointer in the packed static `{name}`")));
        }
    }
    Ok(needs)
}

/// The constants that a constant is made of, which for a variable is its first value.
fn referred_to(constant: Value) -> Vec<Value> {
    if constant.is_function() { Vec::new() } else { constant.operands() }
}
