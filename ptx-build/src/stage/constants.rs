//! Moving each `#[constant]` static to constant memory.

use ptx_isa::marker;

use crate::error::{Error, Result};
use crate::llvm::{Kind, Module, Space, Value};

/// What a GPU has for one module.
const MOST_BYTES: u64 = 64 << 10;

pub(super) fn define(module: &Module) -> Result<()> {
    for variable in module.variables() {
        let section = variable.section();
        let Some(name) = section.strip_prefix(marker::CONSTANT_SECTION) else { continue };
        if module.symbol(name).is_some_and(Value::is_exported) {
            return Err(Error::new(format!(
                "the host can't tell the `#[constant]` static `{}` from something else named `{name}`; rename one",
                variable.name()
            )));
        }
        let reader = module.symbol(&format!("{}{}", variable.name(), marker::CONSTANT_READER));
        reader.inspect(|reader| reader.replace_uses(variable));
        module.move_variable(variable, name, Space::CONSTANT).let_only_host_write();
    }
    Ok(())
}

pub(super) fn check_size(module: &Module) -> Result<()> {
    let mut constants = module.variables();
    constants.retain(|variable| variable.ty().kind() == Kind::Pointer(Space::CONSTANT));
    let size = |variable: &Value| module.size_of(variable.content_type());
    let bytes = constants.iter().fold(0_u64, |end, next| end.next_multiple_of(next.alignment().max(1)) + size(next));
    match constants.iter().max_by_key(|variable| size(variable)) {
        Some(largest) if bytes > MOST_BYTES => Err(Error::new(format!(
            "the `#[constant]` statics take {bytes} bytes, and a GPU has {MOST_BYTES} (64 KiB); take the attribute off \
             some, such as `{}` with {} bytes",
            largest.name(),
            size(largest)
        ))),
        _ => Ok(()),
    }
}
