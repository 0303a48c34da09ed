//! Reading machine code from the listings of nvdisasm and cuobjdump, of any age.

use std::process::Command;
use std::{env, fmt, fs};

use crate::error::{Error, Result};
use crate::tools::CudaTool;
use crate::{files, tools};

/// A place in a source file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The file, as the compiler named it.
    pub file: String,
    /// The line, counted from 1.
    pub line: usize,
}

/// One machine instruction, such as `@!P0 IADD3.X R4, RZ, R5, RZ, P1, !PT`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    /// Its offset in its section, if the listing gives it.
    pub address: Option<u64>,
    /// The predicate that guards it, such as `!P0`.
    pub guard: Option<String>,
    /// The opcode with its modifiers, such as `IADD3.X`.
    pub mnemonic: String,
    /// Its operands, as written.
    pub operands: Vec<String>,
    /// The line that it came from.
    pub source: Option<Location>,
    /// The labels just before it.
    pub labels: Vec<String>,
}

impl Instruction {
    /// The mnemonic without its modifiers.
    pub fn opcode(&self) -> &str {
        self.mnemonic.split('.').next().unwrap_or_default()
    }

    /// The modifiers, without their dots.
    pub fn modifiers(&self) -> impl Iterator<Item = &str> {
        self.mnemonic.split('.').skip(1)
    }

    /// Whether it has the opcode of `pattern` and all of its modifiers: `IMAD.WIDE.U32.X` is an `IMAD.WIDE`.
    pub fn is(&self, pattern: &str) -> bool {
        let mut parts = pattern.split('.');
        parts.next() == Some(self.opcode()) && parts.all(|wanted| self.modifiers().any(|modifier| modifier == wanted))
    }

    fn parse(line: &str) -> Option<Self> {
        let mut rest = line.trim();
        let mut address = None;
        // The address comes first. The oldest listings then have the encoding, which later ones put last.
        while let Some((comment, after)) = rest.strip_prefix("/*").and_then(|rest| rest.split_once("*/")) {
            address = address.or(u64::from_str_radix(comment, 16).ok());
            rest = after.trim_start();
        }
        let code = rest.split("/*").next()?.split("//").next()?.split("(*").next()?;
        // A line pasted on its own may lack both its address and its semicolon.
        if address.is_none() && !code.contains([';', ',', '@']) {
            return None;
        }
        // Braces mark the pairs that Maxwell and Pascal issue together.
        let code = code.split(';').next()?.trim().trim_start_matches('{').trim_start();
        let code = if code.contains('{') { code } else { code.trim_end_matches('}') };
        let (guard, code) = match code.strip_prefix('@') {
            Some(guarded) => guarded.split_once(char::is_whitespace).map(|(guard, code)| (Some(guard), code.trim()))?,
            None => (None, code),
        };
        let (mnemonic, operands) = code.split_once(char::is_whitespace).unwrap_or((code, ""));
        let is_opcode = |word: &str| word.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
        if !mnemonic.starts_with(|c: char| c.is_ascii_uppercase()) || !is_opcode(mnemonic.split('.').next()?) {
            return None;
        }
        Some(Self {
            address,
            guard: guard.map(String::from),
            mnemonic: mnemonic.to_owned(),
            operands: split_operands(operands),
            source: None,
            labels: Vec::new(),
        })
    }
}

fn split_operands(text: &str) -> Vec<String> {
    let mut depth = 0i32;
    let at_outer_comma = |c: char| {
        depth += i32::from("[({".contains(c)) - i32::from("])}".contains(c));
        c == ',' && depth == 0
    };
    text.split(at_outer_comma).map(str::trim).filter(|operand| !operand.is_empty()).map(String::from).collect()
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let guard = self.guard.as_ref().map(|guard| format!("@{guard} ")).unwrap_or_default();
        f.pad(format!("{guard}{} {}", self.mnemonic, self.operands.join(", ")).trim_end())
    }
}

/// What a line of a listing says.
enum Line {
    /// The functions that follow are for this GPU.
    Target(String),
    /// A function starts.
    Function(String),
    /// The instructions that follow came from here.
    Source(Location),
    /// The next instruction has this label.
    Label(String),
    /// An instruction.
    Instruction(Instruction),
    /// Anything else.
    Other,
}

impl Line {
    fn parse(line: &str) -> Self {
        let line = line.trim();
        let location = || {
            let (file, rest) = line.strip_prefix("//## File \"")?.split_once("\", line ")?;
            Some(Location { file: file.to_owned(), line: rest.split(' ').next()?.parse().ok()? })
        };
        let label = line.strip_suffix(':').filter(|label| !label.contains(char::is_whitespace));
        if let Some(name) = line.strip_prefix("Function : ").or_else(|| label?.strip_prefix(".text.")) {
            Self::Function(name.to_owned())
        } else if let Some(target) = line.strip_prefix("code for ").or_else(|| line.strip_prefix(".target")) {
            Self::Target(target.trim().to_owned())
        } else if let Some(label) = label {
            Self::Label(label.to_owned())
        } else if let Some(location) = location() {
            Self::Source(location)
        } else {
            Instruction::parse(line).map_or(Self::Other, Self::Instruction)
        }
    }
}

/// The machine code of a kernel, with that of the functions it calls.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// Its symbol. It is empty for instructions that come before any heading.
    pub name: String,
    /// The GPU that it is for, if the listing says.
    pub target: Option<String>,
    /// Its instructions, without the padding at the end.
    pub instructions: Vec<Instruction>,
}

/// The kernels in a listing.
pub fn parse_listing(listing: &str) -> Vec<Kernel> {
    let mut kernels = vec![Kernel { name: String::new(), target: None, instructions: Vec::new() }];
    let (mut target, mut source, mut labels) = (None, None, Vec::new());
    for line in listing.lines() {
        match Line::parse(line) {
            Line::Target(name) => target = Some(name),
            Line::Function(name) => {
                kernels.push(Kernel { name, target: target.clone(), instructions: Vec::new() });
                (source, labels) = (None, Vec::new());
            }
            Line::Source(location) => source = Some(location),
            Line::Label(label) => labels.push(label),
            Line::Instruction(instruction) => {
                let placed = Instruction { source: source.clone(), labels: std::mem::take(&mut labels), ..instruction };
                kernels.last_mut().expect("there is a first kernel").instructions.push(placed);
            }
            Line::Other => {}
        }
    }
    kernels.iter_mut().for_each(|kernel| trim_padding(&mut kernel.instructions));
    kernels.retain(|kernel| !kernel.instructions.is_empty());
    kernels
}

/// ptxas ends each kernel with a branch to itself and some `NOP`s, which never run.
fn trim_padding(instructions: &mut Vec<Instruction>) {
    let is_code = |instruction: &Instruction| !instruction.is("NOP");
    instructions.truncate(instructions.iter().rposition(is_code).map_or(instructions.len(), |last| last + 1));
    instructions.pop_if(|last| {
        let own_names = last.labels.iter().map(|label| format!("`({label})"));
        let mut own_names = own_names.chain(last.address.map(|address| format!("{address:#x}")));
        last.is("BRA") && last.guard.is_none() && own_names.any(|name| last.operands == [name])
    });
}

/// A listing of a cubin, with source lines if it has them; or of the CUDA code in a program, library or fat binary.
pub fn disassemble(binary: &[u8]) -> Result<String> {
    /// The field `e_machine` of a cubin's ELF header.
    const CUDA_MACHINE: &[u8] = &[190, 0];

    let scratch = files::scratch_dir(&env::temp_dir())?;
    let path = scratch.path().join("input");
    fs::write(&path, binary).map_err(Error::io("write", &path))?;
    let nvdisasm = CudaTool::Nvdisasm.find()?;
    let mut command;
    if binary.get(18..20) == Some(CUDA_MACHINE) {
        command = Command::new(nvdisasm);
        command.args(["--print-code", "--print-line-info"]);
    } else {
        command = Command::new(CudaTool::Cuobjdump.find()?);
        command.arg("--dump-sass").env("NVDISASM_PATH", nvdisasm.with_file_name(""));
    }
    Ok(tools::run(
        command.current_dir(scratch.path()).arg("input"),
        "this is neither UTF-8 text nor CUDA machine code",
    )?
    .stdout)
}
