//! Where in the Rust source a value came from.

use std::iter::successors;
use std::path::Path;

use super::Value;
use super::ffi::{self, Handle, llvm};

fn file(scope: Handle) -> Option<String> {
    let mut length = 0;
    let start = llvm!(LLVMDIFileGetFilename(llvm!(LLVMDIScopeGetFile(scope))?, &mut length));
    Some(String::from_utf8_lossy(&ffi::bytes(start, length as usize)).into())
}

impl Value {
    /// `file:line` of a function, or of an instruction. Of the calls that were inlined to make an instruction, it
    /// names the innermost that is in the user's workspace.
    pub fn source_line(self) -> Option<String> {
        if self.is_function() {
            let subprogram = llvm!(LLVMGetSubprogram(self))?;
            return Some(format!("{}:{}", file(subprogram)?, llvm!(LLVMDISubprogramGetLine(subprogram))));
        }
        let calls = successors(llvm!(LLVMInstructionGetDebugLoc(self)), |&at| llvm!(LLVMDILocationGetInlinedAt(at)));
        let lines =
            calls.filter_map(|at| Some((file(llvm!(LLVMDILocationGetScope(at)))?, llvm!(LLVMDILocationGetLine(at)))));
        let lines: Vec<_> = lines.filter(|(_, line)| *line != 0).collect();
        // Cargo gives rustc relative paths for the workspace's own files, and for no others.
        let (file, line) = lines.iter().find(|(file, _)| Path::new(file).is_relative()).or(lines.last())?;
        Some(format!("{file}:{line}"))
    }
}
