//! Reading and linking modules, and finding and adding their symbols.

use std::iter::successors;

use super::ffi::{self, Handle, c_string, llvm};
use super::{Space, Type, Value, context};
use crate::error::{Error, Result};
use crate::toolchain::TRIPLE;

pub struct Module(pub(super) Handle);

fn buffer(bytes: &[u8]) -> Handle {
    llvm!(LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes.as_ptr(), bytes.len(), c"".as_ptr()))
}

impl Module {
    pub fn read(bitcode: &[u8]) -> Result<Self> {
        let mut module = None;
        llvm!(LLVMParseBitcodeInContext2(context(), buffer(bitcode), &mut module));
        module.map(Self).ok_or_else(|| Error::new("LLVM can't read rustc's bitcode"))
    }

    /// Reads the symbols, and the code of each only when it is linked.
    pub fn read_lazily(bitcode: &[u8]) -> Result<Self> {
        let mut module = None;
        llvm!(LLVMGetBitcodeModuleInContext2(context(), buffer(bitcode), &mut module));
        module.map(Self).ok_or_else(|| Error::new("LLVM can't read a library's bitcode"))
    }

    pub fn link(&self, other: Self) -> Result<()> {
        match llvm!(LLVMLinkModules2(self.0, other.0)) {
            0 => Ok(()),
            _ => Err(Error::new("LLVM can't link the crates")),
        }
    }

    /// Adds definitions in LLVM's assembly language.
    pub fn link_text(&self, text: &str) -> Result<()> {
        let layout = ffi::string(llvm!(LLVMGetDataLayoutStr(self.0)));
        let text = format!("target datalayout = \"{layout}\"\ntarget triple = \"{TRIPLE}\"\n{text}");
        let (mut module, mut message) = (None, std::ptr::null());
        llvm!(LLVMParseIRInContext(context(), buffer(text.as_bytes()), &mut module, &mut message));
        let refused = || Error::new("LLVM refuses code that ptx-build wrote").with_diagnostics(ffi::string(message));
        self.link(module.map(Self).ok_or_else(refused)?)
    }

    pub fn verify(&self) -> Result<()> {
        const RETURN_STATUS: u32 = 2;
        let mut message = std::ptr::null();
        match llvm!(LLVMVerifyModule(self.0, RETURN_STATUS, &mut message)) {
            0 => Ok(()),
            _ => Err(Error::new("ptx-build made code that LLVM finds invalid").with_diagnostics(ffi::string(message))),
        }
    }

    pub fn strip_source_lines(&self) {
        llvm!(LLVMStripModuleDebugInfo(self.0));
    }

    pub fn functions(&self) -> Vec<Value> {
        successors(llvm!(LLVMGetFirstFunction(self.0)), |&function| llvm!(LLVMGetNextFunction(function))).collect()
    }

    pub fn kernels(&self) -> Vec<Value> {
        self.functions().into_iter().filter(|function| function.is_kernel() && function.is_defined()).collect()
    }

    pub fn variables(&self) -> Vec<Value> {
        successors(llvm!(LLVMGetFirstGlobal(self.0)), |&variable| llvm!(LLVMGetNextGlobal(variable))).collect()
    }

    /// The functions and the variables.
    pub fn symbols(&self) -> Vec<Value> {
        [self.functions(), self.variables()].concat()
    }

    pub fn instructions(&self) -> Vec<Value> {
        self.functions().into_iter().flat_map(Value::instructions).collect()
    }

    pub fn symbol(&self, name: &str) -> Option<Value> {
        let name = c_string(name);
        llvm!(LLVMGetNamedFunction(self.0, name.as_ptr())).or_else(|| llvm!(LLVMGetNamedGlobal(self.0, name.as_ptr())))
    }

    /// The instructions that call the function `name`.
    pub fn calls_of(&self, name: &str) -> Vec<Value> {
        self.symbol(name).map(Value::calls).unwrap_or_default()
    }

    /// Declares a function. LLVM adds a suffix if the name is taken.
    pub fn add_function(&self, name: &str, parameters: &[Type], result: Type) -> Value {
        llvm!(LLVMAddFunction(self.0, c_string(name).as_ptr(), Type::function(parameters, result)))
    }

    /// Declares a variable. LLVM adds a suffix if the name is taken.
    pub fn add_variable(&self, name: &str, ty: Type, space: Space) -> Value {
        llvm!(LLVMAddGlobalInAddressSpace(self.0, ty, c_string(name).as_ptr(), space.0))
    }

    /// Replaces `old` by an exported variable in `space`, with the same first value.
    pub fn move_variable(&self, old: Value, name: &str, space: Space) -> Value {
        self.free_name(name);
        let new = self.add_variable(name, old.content_type(), space);
        old.initialiser().inspect(|initialiser| new.set_initialiser(*initialiser));
        new.set_alignment(old.alignment());
        old.replace_uses(new.cast_constant(old.ty()));
        old.delete();
        new
    }

    /// Renames whatever is called `name`.
    pub fn free_name(&self, name: &str) {
        self.symbol(name).inspect(|other| other.set_name(&format!("{name}.hidden")));
    }

    pub fn size_of(&self, ty: Type) -> u64 {
        llvm!(LLVMABISizeOfType(llvm!(LLVMGetModuleDataLayout(self.0)), ty))
    }

    pub fn offset_of(&self, structure: Type, field: usize) -> u64 {
        llvm!(LLVMOffsetOfElement(llvm!(LLVMGetModuleDataLayout(self.0)), structure, field as u32))
    }
}
