//! Joining the crates into one module, with what they use of the libraries.

use std::collections::HashSet;

use object::read::archive::ArchiveFile;

use super::Job;
use crate::error::{Error, Result};
use crate::llvm::{Linkage, Module, Value};
use crate::{files, tools};

/// These crates have no state, so what is used of them can be linked piece by piece, and more than once.
const LIBRARY_CRATES: [&str; 2] = ["core", "compiler_builtins"];

/// What the CUDA driver defines when it loads a module.
const DRIVER_FUNCTIONS: [&str; 4] = ["vprintf", "malloc", "free", "__assertfail"];

/// The start of the names in libdevice.
pub(super) const LIBDEVICE_PREFIX: &str = "__nv_";

/// Bitcode that is linked only where it is used, each with the names that it defines.
pub(super) struct Libraries(Vec<(Vec<u8>, HashSet<String>)>);

/// The user's crates as one module.
pub(super) fn crates(job: &Job) -> Result<(Module, Libraries)> {
    let archive = files::read_bytes(&job.archive)?;
    let (mut linked, mut libraries) = (None::<Module>, Libraries(Vec::new()));
    for member in ArchiveFile::parse(&*archive).map_err(Error::new)?.members() {
        let member = member.map_err(Error::new)?;
        let (name, bitcode) = (String::from_utf8_lossy(member.name()), member.data(&*archive).map_err(Error::new)?);
        if !name.ends_with(".rcgu.o") {
            // It is from a C library, which a build script made for some other machine.
        } else if name.split('.').next().is_some_and(|name| LIBRARY_CRATES.contains(&name)) {
            libraries.add(bitcode.to_vec())?;
        } else if let Some(linked) = &linked {
            let module = Module::read(bitcode)?;
            check_distinct(linked, &module)?;
            linked.link(module)?;
        } else {
            linked = Some(Module::read(bitcode)?);
        }
    }
    if let Some(libdevice) = &job.libdevice {
        libraries.add(files::read_bytes(libdevice)?)?;
    }
    Ok((linked.ok_or_else(|| Error::new("rustc made no code"))?, libraries))
}

fn check_distinct(linked: &Module, module: &Module) -> Result<()> {
    let is_definition = |symbol: &Value| symbol.is_defined() && symbol.linkage() == Linkage::EXTERNAL;
    for second in module.symbols().into_iter().filter(is_definition) {
        if let Some(first) = linked.symbol(&second.name()).filter(is_definition) {
            let place = |symbol: Value| symbol.is_function().then(|| symbol.source_line()).flatten();
            let places = place(first).zip(place(second)).map(|(first, second)| format!(", at {first} and {second}"));
            let name = first.rust_name();
            return Err(Error::new(format!("two crates define `{name}`{}; rename one", places.unwrap_or_default())));
        }
    }
    Ok(())
}

impl Libraries {
    fn add(&mut self, bitcode: Vec<u8>) -> Result<()> {
        let exported = Module::read_lazily(&bitcode)?.symbols().into_iter().filter(|symbol| symbol.is_exported());
        let names = exported.map(Value::name).collect();
        self.0.push((bitcode, names));
        Ok(())
    }

    /// Links in what `module` lacks. Then it hides all but the names that the user chose, so that the rest can go.
    pub fn supply(&self, module: &Module) -> Result<()> {
        // The last is first, so that libdevice's functions win over those of compiler_builtins.
        let has_something = |(_, names): &&(_, HashSet<_>)| undefined(module).any(|it| names.contains(&it.name()));
        while let Some((bitcode, _)) = self.0.iter().rfind(has_something) {
            let library = Module::read_lazily(bitcode)?;
            for symbol in library.symbols().into_iter().filter(|symbol| symbol.is_exported()) {
                if !is_llvms(symbol) {
                    symbol.set_linkage(Linkage::ON_DEMAND);
                }
            }
            module.link(library)?;
        }
        // rustc was told no real target, and functions that differ in it may not be inlined into each other.
        module.functions().into_iter().for_each(Value::forget_target);
        for symbol in module.symbols().into_iter().filter(|symbol| symbol.is_exported()) {
            if is_llvms(symbol) {
                // The list of `#[used]` statics. No host could name one that is mangled.
                symbol.delete();
            } else if symbol.linkage() != Linkage::EXTERNAL || rustc_demangle::try_demangle(&symbol.name()).is_ok() {
                symbol.set_linkage(Linkage::INTERNAL);
            }
        }
        Ok(())
    }
}

fn is_llvms(symbol: Value) -> bool {
    symbol.name().starts_with("llvm.")
}

fn undefined(module: &Module) -> impl Iterator<Item = Value> {
    module.symbols().into_iter().filter(|symbol| !symbol.is_defined() && !is_llvms(*symbol))
}

/// Refuses symbols that nothing defines. ptxas names only the first function, and gives a variable zeroed memory.
pub(super) fn check_resolved(module: &Module) -> Result<()> {
    let is_missing =
        |symbol: &Value| !DRIVER_FUNCTIONS.contains(&&*symbol.name()) && !super::shared::is_dynamic(*symbol);
    let missing: Vec<_> = undefined(module).filter(is_missing).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let describe =
        |symbol: &Value| format!("`{}` is used by {}, but nothing defines it", symbol.name(), users(*symbol));
    let advice = match tools::libdevice() {
        Err(absent) if missing.iter().any(|symbol| symbol.name().starts_with(LIBDEVICE_PREFIX)) => absent.to_string(),
        _ => "A kernel is linked with Rust crates and libdevice only, not with C libraries. Define what is missing in \
              Rust, with `#[unsafe(no_mangle)]`."
            .to_owned(),
    };
    Err(Error::new(format!("{}\n{advice}", missing.iter().map(describe).collect::<Vec<_>>().join("\n"))))
}

fn users(symbol: Value) -> String {
    let mut names = Vec::new();
    let mut pending = symbol.users();
    while let Some(user) = pending.pop() {
        match user.opcode() {
            Some(_) => names.push(user.function()),
            None if user.is_variable() => names.push(user),
            None => pending.extend(user.users()),
        }
    }
    let names: std::collections::BTreeSet<_> = names.iter().map(|user| format!("`{}`", user.rust_name())).collect();
    Vec::from_iter(names).join(", ")
}
