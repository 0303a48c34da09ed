//! Where in the Rust source a value came from.

use std::iter::successors;
use std::path::Path;

use super::Value;
use super::ffi::{self, Handle, llvm};

/// The folder that rustc ran in, and the file's path from there.
fn file(scope: Handle) -> Option<(String, String)> {
    let (file, mut lengths) = (llvm!(LLVMDIScopeGetFile(scope))?, (0, 0));
    let starts =
        (llvm!(LLVMDIFileGetDirectory(file, &mut lengths.0)), llvm!(LLVMDIFileGetFilename(file, &mut lengths.1)));
    let text = |start, length: u32| String::from_utf8_lossy(&ffi::bytes(start, length as usize)).into();
    Some((text(starts.0, lengths.0), text(starts.1, lengths.1)))
}

impl Value {
    /// `file:line` of a function, or of an instruction. Of the calls that were inlined to make an instruction, it
    /// names the innermost that is in the same workspace as the outermost.
    pub fn source_line(self) -> Option<String> {
        if self.is_function() {
            let subprogram = llvm!(LLVMGetSubprogram(self))?;
            return Some(format!("{}:{}", file(subprogram)?.1, llvm!(LLVMDISubprogramGetLine(subprogram))));
        }
        let calls = successors(llvm!(LLVMInstructionGetDebugLoc(self)), |&at| llvm!(LLVMDILocationGetInlinedAt(at)));
        let place = |at: Handle| Some((file(llvm!(LLVMDILocationGetScope(at)))?, llvm!(LLVMDILocationGetLine(at))));
        let places: Vec<_> = calls.filter_map(place).filter(|(_, line)| *line != 0).collect();
        let outermost @ ((workspace, _), _) = places.last()?;
        let own = places.iter().find(|((folder, file), _)| folder == workspace && Path::new(file).is_relative());
        let ((_, file), line) = own.unwrap_or(outermost);
        Some(format!("{file}:{line}"))
    }
}
