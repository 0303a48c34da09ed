//! Putting the GPU's own arithmetic in the place of that which libraries do in software.
//!
//! No replacement is less accurate than what it replaces. The bounds are those of the `libm` crate's own tests, and of
//! the appendix on mathematical functions in CUDA's programming guide.

use super::link::LIBDEVICE_PREFIX;
use crate::error::Result;
use crate::llvm::snippets::{self, Snippets};
use crate::llvm::{Kind, Module, Value};

/// C's names for what a GPU has exact instructions for, and LLVM's. These need no libdevice.
const EXACT: [(&str, &str); 10] = [
    ("ceil", "ceil"),
    ("copysign", "copysign"),
    ("fabs", "fabs"),
    ("floor", "floor"),
    ("fma", "fma"),
    ("rint", "roundeven"),
    ("round", "round"),
    ("roundeven", "roundeven"),
    ("sqrt", "sqrt"),
    ("trunc", "trunc"),
];

/// The functions of `libm` for which libdevice's are as accurate.
const IN_LIBDEVICE: [&str; 22] = [
    "acoshf", "erfcf", "exp10f", "expm1f", "log1pf", "log2f", "logf", "tanhf", "acosh", "atan2", "atanh", "cosh",
    "exp", "exp10", "exp2", "expm1", "log", "log10", "log1p", "log2", "sinh", "tanh",
];

/// The functions of `libm` on `f32` that compute in `f64`. libdevice's for `f64` do that sooner, and as accurately.
const THROUGH_DOUBLES: [&str; 5] = ["cos", "exp2", "hypot", "sin", "tan"];

/// The conversions that `half` does all its arithmetic through, each with the type that it converts from or to.
const HALF_CONVERSIONS: [(&str, &str); 10] = [
    ("half::binary16::arch::f16_to_f32", "half"),
    ("half::binary16::arch::f16_to_f64", "half"),
    ("half::binary16::arch::f32_to_f16", "half"),
    ("half::binary16::arch::f64_to_f16", "half"),
    ("half::binary16::convert::f16_to_f32", "half"),
    ("half::binary16::convert::f32_to_f16", "half"),
    ("half::bfloat::convert::bf16_to_f32", "bfloat"),
    ("half::bfloat::convert::bf16_to_f64", "bfloat"),
    ("half::bfloat::convert::f32_to_bf16", "bfloat"),
    ("half::bfloat::convert::f64_to_bf16", "bfloat"),
];

pub(super) fn redirect(module: &Module, has_libdevice: bool) -> Result<()> {
    let mut snippets = Snippets::new(module);
    for function in module.functions() {
        let name = function.rust_name();
        let body = if !function.is_defined() {
            exact(function, name.strip_prefix(LIBDEVICE_PREFIX).unwrap_or(&name))
        } else if let Some(name) = name.strip_prefix("libm::math::").and_then(|path| Some(path.split_once("::")?.1)) {
            exact(function, name).or_else(|| inexact(function, name, has_libdevice, &mut snippets))
        } else {
            HALF_CONVERSIONS.iter().find(|(path, _)| *path == name).and_then(|(_, narrow)| convert(function, narrow))
        };
        if let Some(body) = body {
            snippets.replace_function(function, &body);
        }
    }
    snippets.finish().map(drop)
}

fn exact(function: Value, name: &str) -> Option<String> {
    let (ty, parameters) = (function.result_type(), function.parameters());
    let (name, bits) = match ty.kind() {
        Kind::Float(32) => (name.strip_suffix('f')?, 32),
        Kind::Float(64) => (name, 64),
        _ => return None,
    };
    let (_, intrinsic) = EXACT.iter().find(|(known, _)| *known == name)?;
    Some(format!("%result = call {ty} @llvm.{intrinsic}.f{bits}({})\nret {ty} %result", snippets::list(&parameters)))
}

fn inexact(function: Value, name: &str, has_libdevice: bool, snippets: &mut Snippets<'_>) -> Option<String> {
    let (ty, parameters) = (function.result_type(), function.parameters());
    let callee = match name {
        "expf" => "__ptx_expf".to_owned(),
        _ if !has_libdevice => return None,
        "sincosf" => {
            let [sine, cosine] = ["sin", "cos"].map(|name| through_doubles(name, 1, snippets));
            return Some(format!(
                "{sine}{cosine}%first = insertvalue {ty} poison, float %sin, 0
                 %both = insertvalue {ty} %first, float %cos, 1
                 ret {ty} %both"
            ));
        }
        _ if IN_LIBDEVICE.contains(&name) => format!("{LIBDEVICE_PREFIX}{name}"),
        _ => {
            let name = name.strip_suffix('f').filter(|name| THROUGH_DOUBLES.contains(name))?;
            return Some(format!("{}ret float %{name}", through_doubles(name, parameters.len(), snippets)));
        }
    };
    Some(format!("%result = {}\nret {ty} %result", snippets.call(ty, &callee, &snippets::list(&parameters))))
}

/// Defines `%{name}` as the function `name` of the first `count` parameters.
fn through_doubles(name: &str, count: usize, snippets: &mut Snippets<'_>) -> String {
    let parameters = || ('a'..).take(count);
    let widened: String = parameters().map(|it| format!("%{name}.{it} = fpext float %{it} to double\n")).collect();
    let arguments: Vec<_> = parameters().map(|it| format!("double %{name}.{it}")).collect();
    let call = snippets.call("double", &format!("{LIBDEVICE_PREFIX}{name}"), &arguments.join(", "));
    format!("{widened}%{name}.wide = {call}\n%{name} = fptrunc double %{name}.wide to float\n")
}

fn convert(function: Value, narrow: &str) -> Option<String> {
    let [parameter] = function.parameters()[..] else { return None };
    let (from, to) = (parameter.ty(), function.result_type());
    match (from.kind(), to.kind()) {
        (Kind::Integer(16), Kind::Float(_)) => Some(format!(
            "%narrow = bitcast i16 %a to {narrow}\n%wide = fpext {narrow} %narrow to {to}\nret {to} %wide"
        )),
        (Kind::Float(_), Kind::Integer(16)) => Some(format!(
            "%narrow = fptrunc {from} %a to {narrow}\n%bits = bitcast {narrow} %narrow to i16\nret i16 %bits"
        )),
        _ => None,
    }
}
