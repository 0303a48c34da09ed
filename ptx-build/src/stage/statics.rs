//! The PTX version that the pointers in a static's first value need.

use ptx_isa::Version;

use crate::llvm::{Kind, Module, Value};
use crate::version::Need;

pub(super) fn needs(module: &Module) -> Vec<Need> {
    // Such a static is written as bytes, and only PTX 7.1 can name one byte of an address.
    let is_packed = |variable: &Value| {
        // rustc gives a static as a flat list of bytes and pointers.
        let ty = variable.content_type();
        let mut pointers = ty.fields().into_iter().enumerate().filter(|(_, it)| matches!(it.kind(), Kind::Pointer(_)));
        pointers.any(|(index, _)| !(module.offset_of(ty, index) | module.size_of(ty)).is_multiple_of(8))
    };
    let cause = |variable: Value| format!("the pointer in the packed static `{}`", variable.rust_name());
    module.variables().into_iter().filter(is_packed).map(|it| Need::new(Version::new(7, 1), cause(it))).collect()
}
