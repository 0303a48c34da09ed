//! Optimising and emitting for one kind of GPU.

use super::Module;
use super::ffi::{self, Handle, c_string, llvm};
use crate::error::{Error, Result};
use crate::toolchain::TRIPLE;

pub struct Machine(Handle);

fn run(module: &Module, passes: &str, machine: Option<Handle>) -> Result<()> {
    let options = llvm!(LLVMCreatePassBuilderOptions());
    llvm!(LLVMPassBuilderOptionsSetLoopVectorization(options, 1));
    llvm!(LLVMPassBuilderOptionsSetSLPVectorization(options, 1));
    match llvm!(LLVMRunPasses(module.0, c_string(passes).as_ptr(), machine, options)) {
        None => Ok(()),
        Some(error) => Err(Error::new(format!("LLVM can't run `{passes}`"))
            .with_diagnostics(ffi::string(llvm!(LLVMGetErrorMessage(error))))),
    }
}

impl Machine {
    /// Runs a pipeline without telling it that the code is for a GPU.
    pub fn run_for_any(module: &Module, passes: &str) -> Result<()> {
        run(module, passes, None)
    }

    /// `cpu` is such as `sm_80`, and `features` such as `+ptx77`.
    pub fn new(cpu: &str, features: &str) -> Result<Self> {
        const AGGRESSIVE: u32 = 3;
        let [triple, cpu, features] = [TRIPLE, cpu, features].map(c_string);
        let (mut target, mut message) = (None, std::ptr::null());
        llvm!(LLVMGetTargetFromTriple(triple.as_ptr(), &mut target, &mut message));
        let target = target.ok_or_else(|| Error::new(ffi::string(message)))?;
        Ok(Self(llvm!(LLVMCreateTargetMachine(
            target,
            triple.as_ptr(),
            cpu.as_ptr(),
            features.as_ptr(),
            AGGRESSIVE,
            0,
            0
        ))))
    }

    /// Runs a pipeline, written as for `opt -passes`.
    pub fn run(&self, module: &Module, passes: &str) -> Result<()> {
        run(module, passes, Some(self.0))
    }

    pub fn emit(&self, module: &Module) -> Result<String> {
        const ASSEMBLY: u32 = 0;
        let (mut buffer, mut message) = (None, std::ptr::null());
        match (
            llvm!(LLVMTargetMachineEmitToMemoryBuffer(self.0, module.0, ASSEMBLY, &mut message, &mut buffer)),
            buffer,
        ) {
            (0, Some(buffer)) => {
                let text = ffi::bytes(llvm!(LLVMGetBufferStart(buffer)), llvm!(LLVMGetBufferSize(buffer)));
                Ok(String::from_utf8_lossy(&text).into())
            }
            _ => Err(Error::new("LLVM can't write the PTX").with_diagnostics(ffi::string(message))),
        }
    }
}
