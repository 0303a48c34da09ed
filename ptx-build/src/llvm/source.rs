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
    /// The place of an instruction, and then of each call that was inlined to make it.
    fn locations(self) -> impl Iterator<Item = Handle> {
        successors(llvm!(LLVMInstructionGetDebugLoc(self)), |&at| llvm!(LLVMDILocationGetInlinedAt(at)))
    }

    /// Gives an instruction the place of the innermost inlined call whose file is wanted, unless its own is, or none is.
    pub fn move_to_file(self, is_wanted: impl Fn(&Path) -> bool) {
        let path =
            |at: Handle| file(llvm!(LLVMDILocationGetScope(at))).map(|(folder, file)| Path::new(&folder).join(file));
        if let Some(at) = self.locations().find(|&at| path(at).is_some_and(|path| is_wanted(&path))) {
            llvm!(LLVMInstructionSetDebugLoc(self, at));
        }
    }

    /// `file:line` of a function, or of an instruction. Of the calls that were inlined to make an instruction, it
    /// names the innermost that is in the same workspace as the outermost.
    pub fn source_line(self) -> Option<String> {
        if self.is_function() {
            let subprogram = llvm!(LLVMGetSubprogram(self))?;
            return Some(format!("{}:{}", file(subprogram)?.1, llvm!(LLVMDISubprogramGetLine(subprogram))));
        }
        let place = |at: Handle| Some((file(llvm!(LLVMDILocationGetScope(at)))?, llvm!(LLVMDILocationGetLine(at))));
        let places: Vec<_> = self.locations().filter_map(place).filter(|(_, line)| *line != 0).collect();
        let outermost @ ((workspace, _), _) = places.last()?;
        let own = places.iter().find(|((folder, file), _)| folder == workspace && Path::new(file).is_relative());
        let ((_, file), line) = own.unwrap_or(outermost);
        Some(format!("{file}:{line}"))
    }
}
