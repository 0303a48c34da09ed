//! Refusing the items of cuda_std that can't work, if a kernel still uses them once it is optimised.

use crate::error::{Error, Result};
use crate::llvm::{Module, Value};

/// Starts the name of a declaration that stands for such an item. The rest is the error.
const REFUSED: &str = "refused: ";

pub(super) fn mark(module: &Module) {
    for function in module.functions() {
        let name = function.rust_name();
        if let Some(fault) = fault(function, &name) {
            let types: Vec<_> = function.parameters().into_iter().map(Value::ty).collect();
            function.replace_uses(module.add_function(
                &format!("{REFUSED}`{name}` {fault}\n"),
                &types,
                function.result_type(),
            ));
        }
    }
}

pub(crate) fn check_supported(module: &Module) -> Result<()> {
    let names: Vec<_> = module.functions().into_iter().map(Value::name).collect();
    let errors: Vec<_> = names.iter().filter_map(|name| name.strip_prefix(REFUSED)?.lines().next()).collect();
    if errors.is_empty() { Ok(()) } else { Err(Error::new(errors.join("\n"))) }
}

/// What is wrong with a function, and what to use instead.
fn fault(function: Value, name: &str) -> Option<&'static str> {
    if ["<f32", "<f64"].iter().any(|ty| name.starts_with(&format!("{ty} as cuda_std::warp::WarpMatchValue>"))) {
        return Some("compares floats by their whole parts; match their `to_bits()`, or use `ptx_runtime::warp`");
    }
    if name == "cuda_std::misc::profiler_counter" {
        return Some("passes a register where PTX needs a literal; use `ptx! { pmevent 3; }`");
    }
    let callees = name
        .starts_with("cuda_std::atomic::")
        .then(|| function.instructions().into_iter().filter_map(Value::callee))?;
    let is_broken = |template: String| {
        let (mnemonic, operands) =
            template.trim_end_matches(';').split_once(' ').unwrap_or((template.trim_end_matches(';'), ""));
        let forms = ptx_isa::lookup(&mnemonic.split('.').collect::<Vec<_>>());
        forms.is_err() || mnemonic.starts_with("atom.") && operands.split(',').count() < 3
    };
    let advice =
        "is not an instruction that PTX has; use the atomics of `ptx_runtime::memory` or of `core::sync::atomic`";
    callees.filter(|callee| callee.is_asm()).map(Value::template).any(is_broken).then_some(advice)
}
