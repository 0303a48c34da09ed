//! A thin layer over the LLVM library of the user's toolchain. All of its `unsafe` is in this folder.
//!
//! A handle, such as a [`Value`], is a pointer into LLVM. It must not be used once its object is erased, and a method
//! that is about one kind of value must be called on that kind alone. Nothing checks this, as in LLVM itself. That is
//! tolerable because LLVM is only ever loaded in a process of its own, which does one job and frees nothing.

mod attribute;
mod ffi;
mod instruction;
mod machine;
mod module;
pub(crate) mod snippets;
mod source;
mod types;
mod value;

use std::path::Path;

pub(crate) use attribute::{Attribute, Position};
use ffi::{Handle, Text, llvm};
pub(crate) use instruction::{AtomicOperation, Block, Builder, Opcode, Ordering};
pub(crate) use machine::Machine;
pub(crate) use module::Module;
pub(crate) use types::{Kind, Space, Type};
pub(crate) use value::{Linkage, Value};

thread_local! {
    static CONTEXT: Handle = llvm!(LLVMContextCreate());
}

fn context() -> Handle {
    CONTEXT.with(|context| *context)
}

/// Loads LLVM and gives its major version. From then on, a crash or a fatal error prints what LLVM was working on.
pub(crate) fn load(library: &Path) -> Result<u32, libloading::Error> {
    extern "C" fn on_fatal_error(reason: Text) {
        eprintln!("LLVM ERROR: {}", ffi::string(reason));
        // Only a signal makes LLVM name the function.
        std::process::abort();
    }
    extern "C" fn on_diagnostic(diagnostic: Handle, _: *mut std::ffi::c_void) {
        const ERROR: u32 = 0;
        if llvm!(LLVMGetDiagInfoSeverity(diagnostic)) == ERROR {
            on_fatal_error(llvm!(LLVMGetDiagInfoDescription(diagnostic)));
        }
    }
    ffi::load(library)?;
    llvm!(LLVMContextSetDiagnosticHandler(context(), on_diagnostic, std::ptr::null_mut()));
    llvm!(LLVMEnablePrettyStackTrace());
    llvm!(LLVMInstallFatalErrorHandler(on_fatal_error));
    llvm!(LLVMInitializeNVPTXTargetInfo());
    llvm!(LLVMInitializeNVPTXTarget());
    llvm!(LLVMInitializeNVPTXTargetMC());
    llvm!(LLVMInitializeNVPTXAsmPrinter());
    let (mut major, mut minor, mut patch) = (0, 0, 0);
    llvm!(LLVMGetVersion(&mut major, &mut minor, &mut patch));
    Ok(major)
}

/// Sets options that LLVM only takes from a command line.
pub(crate) fn set_options(options: &[&str]) {
    let words: Vec<_> = ["llvm"].iter().chain(options).map(|word| ffi::c_string(word)).collect();
    let words: Vec<Text> = words.iter().map(|word| word.as_ptr()).collect();
    llvm!(LLVMParseCommandLineOptions(words.len() as i32, words.as_ptr(), c"".as_ptr()));
}
