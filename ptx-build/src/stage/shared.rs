//! Making the variables of `shared!` and `dynamic_shared`, which Rust can't declare.

use std::collections::HashMap;

use ptx_isa::marker;

use super::kernels::number;
use crate::error::Result;
use crate::llvm::snippets::Snippets;
use crate::llvm::{Attribute, Kind, Linkage, Module, Position, Space, Type, Value};

/// Lets the optimiser move and drop the markers as it would the addresses that they stand for.
pub(super) fn describe_markers(module: &Module) {
    for marker in [marker::SHARED, marker::DYNAMIC_SHARED, marker::SHARED_TO_GENERIC] {
        let Some(function) = module.symbol(marker) else { continue };
        // Two calls that were merged would have arguments that are not constants.
        for promise in ["nomerge", "speculatable", "willreturn", "nounwind"] {
            function.add_attribute(Position::Whole, Attribute::flag(promise));
        }
        function.add_attribute(Position::Whole, Attribute::number("memory", 0));
    }
    // A slice's iterator only becomes a plain loop if its pointer is known not to be null.
    module
        .symbol(marker::SHARED_TO_GENERIC)
        .inspect(|it| it.add_attribute(Position::Result, Attribute::flag("nonnull")));
}

/// Puts addresses in the place of the markers, whose arguments are constants once their callers are optimised.
pub(super) fn define_variables(module: &Module) -> Result<()> {
    let mut variables: HashMap<u64, Value> = HashMap::new();
    for call in module.instructions().into_iter().filter(|call| call.callee().is_some_and(is_static_marker)) {
        let (site, size, alignment, count) = (number(call, 0)?, number(call, 1)?, number(call, 2)?, variables.len());
        let variable = *variables.entry(site).or_insert_with(|| {
            let variable = module.add_variable(&format!("shared_{count}"), Type::bytes(size.max(1)), Space::SHARED);
            variable.set_initialiser(Value::undefined(variable.content_type()));
            variable.set_linkage(Linkage::INTERNAL);
            variable.set_alignment(alignment);
            variable
        });
        call.replace(variable.cast_constant(call.ty()));
    }

    // One variable, so that the memory starts at one address whatever its type.
    let calls = module.calls_of(marker::DYNAMIC_SHARED);
    let alignments = calls.iter().map(|call| number(*call, 0)).collect::<Result<Vec<_>>>()?;
    if let Some(alignment) = alignments.into_iter().max() {
        let declared = module.variables().into_iter().find(|variable| is_dynamic(*variable));
        let variable = declared.unwrap_or_else(|| module.add_variable("dynamic_shared", Type::bytes(0), Space::SHARED));
        variable.set_alignment(alignment);
        calls.into_iter().for_each(|call| call.replace(variable.cast_constant(call.ty())));
    }

    let mut snippets = Snippets::new(module);
    for call in module.calls_of(marker::SHARED_TO_GENERIC) {
        let body = "%shared = inttoptr i32 %a to ptr addrspace(3)
                    %generic = addrspacecast ptr addrspace(3) %shared to ptr
                    ret ptr %generic";
        snippets.replace(call, &call.arguments(), body);
    }
    snippets.finish().map(drop)
}

fn is_static_marker(callee: Value) -> bool {
    callee.is_function() && callee.name() == marker::SHARED
}

/// Whether `symbol` is memory whose size a launch gives.
pub(super) fn is_dynamic(symbol: Value) -> bool {
    !symbol.is_defined() && symbol.ty().kind() == Kind::Pointer(Space::SHARED)
}
