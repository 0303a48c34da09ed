//! Making an entry of each `#[kernel]` that the user chose.
//!
//! The macro leaves the user's function as it is, and adds a launcher that describes the entry through calls of
//! [`marker`]s, and then calls the function. Here each launcher becomes the entry itself.

use std::collections::BTreeMap;

use ptx_isa::marker;

use super::parameters;
use crate::error::{Error, Result};
use crate::llvm::{Attribute, Linkage, Module, Position, Value};

/// Ends an entry's name until all is linked, so that a kernel called `fmod` doesn't stand in for the library's.
const UNNAMED: &str = ".entry";

/// A launcher, or a function that is a kernel already, being `extern "ptx-kernel"`.
struct Kernel {
    function: Value,
    name: String,
    /// Such as `kernels::sort::merge`.
    path: Option<String>,
}

/// Keeps the kernels that `chosen` names, or all if it names none.
pub(super) fn define(module: &Module, chosen: &[String]) -> Result<()> {
    let kernels = find(module)?;
    let is_named = |kernel: &Kernel, wanted: &String| kernel.name == *wanted || kernel.path.as_ref() == Some(wanted);
    if let Some(unknown) = chosen.iter().find(|wanted| !kernels.iter().any(|kernel| is_named(kernel, wanted))) {
        let names: Vec<_> = kernels.iter().map(|kernel| format!("`{}`", kernel.name)).collect();
        let known =
            if names.is_empty() { "there are none".into() } else { format!("the kernels are {}", names.join(", ")) };
        return Err(Error::new(format!("there is no kernel `{unknown}`; {known}")));
    }
    let is_chosen = |kernel: &Kernel| chosen.is_empty() || chosen.iter().any(|wanted| is_named(kernel, wanted));
    let (kept, dropped): (Vec<_>, Vec<_>) = kernels.into_iter().partition(is_chosen);
    check_distinct(&kept)?;
    for Kernel { function, .. } in dropped {
        function.set_linkage(Linkage::INTERNAL);
    }
    for kernel in kept.iter().filter(|kernel| !kernel.function.is_kernel()) {
        make_entry(module, kernel)?;
    }
    module.calls_of(marker::UNCHANGED).into_iter().for_each(Value::erase);
    Ok(())
}

fn find(module: &Module) -> Result<Vec<Kernel>> {
    let finished =
        module.kernels().into_iter().map(|function| Ok(Kernel { function, name: function.name(), path: None }));
    let launchers = module.calls_of(marker::KERNEL).into_iter().map(|call| {
        let (function, name, path) = (call.function(), text(call, 0)?, text(call, 1)?);
        call.erase();
        Ok(Kernel { function, name, path: Some(path) })
    });
    let mut kernels = finished.chain(launchers).collect::<Result<Vec<_>>>()?;
    kernels.sort_by(|a, b| (&a.name, &a.path).cmp(&(&b.name, &b.path)));
    Ok(kernels)
}

fn check_distinct(kernels: &[Kernel]) -> Result<()> {
    let mut seen = BTreeMap::new();
    for second in kernels {
        let Some(first) = seen.insert(&second.name, second) else { continue };
        let [first, second] = [first, second].map(|kernel| {
            let place = kernel.function.source_line().unwrap_or_default();
            (kernel.path.as_ref().unwrap_or(&kernel.name), place, &kernel.name)
        });
        return Err(Error::new(format!(
            "two kernels are named `{}`: `{}` at {}, and `{}` at {}; rename one, or choose one by its path, as in \
             `--kernel {}`",
            first.2, first.0, first.1, second.0, second.1, first.0
        )));
    }
    Ok(())
}

fn make_entry(module: &Module, kernel: &Kernel) -> Result<()> {
    let entry = parameters::receive(module, kernel.function, &format!("{}{UNNAMED}", kernel.name))?;
    entry.make_kernel();
    for call in entry.instructions().into_iter().filter(|call| call.calls_named(marker::KERNEL_ATTRIBUTE)) {
        let numbers = call.arguments().into_iter().filter_map(Value::as_integer).filter(|&number| number != 0);
        let numbers: Vec<_> = numbers.map(|number| number.to_string()).collect();
        entry.add_attribute(Position::Whole, Attribute::text(&text(call, 0)?, &numbers.join(",")));
        call.erase();
    }
    Ok(())
}

/// Gives the entries their real names.
pub(super) fn name_entries(module: &Module) -> Result<()> {
    for entry in module.kernels() {
        let Some(name) = entry.name().strip_suffix(UNNAMED).map(String::from) else { continue };
        if module.symbol(&name).is_some_and(|other| other.linkage() == Linkage::EXTERNAL) {
            return Err(Error::new(format!("`{name}` names both a kernel and something else; rename the kernel")));
        }
        module.free_name(&name);
        entry.set_name(&name);
    }
    Ok(())
}

/// The string that a marker has as an argument.
fn text(call: Value, index: usize) -> Result<String> {
    call.operand(index).as_text().ok_or_else(unreadable)
}

/// The number that a marker has as an argument.
pub(super) fn number(call: Value, index: usize) -> Result<u64> {
    call.operand(index).as_integer().ok_or_else(unreadable)
}

pub(super) fn unreadable() -> Error {
    Error::new("this rustc compiles ptx-runtime's macros to code that ptx-build can't read; update ptx-build")
}
