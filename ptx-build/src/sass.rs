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
    /// Where it came from: the innermost place first, then each call that this was inlined at.
    pub source: Vec<Location>,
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
        if address.is_none() && !code.contains(';') {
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
            source: Vec::new(),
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
#[derive(Debug, PartialEq, Eq)]
pub enum Line {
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
    /// Reads one line.
    pub fn parse(line: &str) -> Self {
        let line = line.trim();
        let location = || {
            let (file, rest) = line.strip_prefix("//## File \"")?.split_once("\", line ")?;
            Some(Location { file: file.to_owned(), line: rest.split(' ').next()?.parse().ok()? })
        };
        let label = line.strip_suffix(':').filter(|label| !label.contains(char::is_whitespace));
        if let Some(name) = line.strip_prefix("Function : ").or_else(|| label?.strip_prefix(".text.")) {
            Self::Function(name.to_owned())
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
    /// Its instructions, without the padding at the end.
    pub instructions: Vec<Instruction>,
}

/// The kernels in a listing.
pub fn parse_listing(listing: &str) -> Vec<Kernel> {
    let mut kernels = vec![Kernel { name: String::new(), instructions: Vec::new() }];
    let (mut source, mut next_source, mut labels) = (Vec::new(), Vec::new(), Vec::new());
    for line in listing.lines() {
        match Line::parse(line) {
            Line::Function(name) => {
                kernels.push(Kernel { name, instructions: Vec::new() });
                (source, labels) = (Vec::new(), Vec::new());
            }
            Line::Source(location) => next_source.push(location),
            Line::Label(label) => labels.push(label),
            Line::Instruction(instruction) => {
                if !next_source.is_empty() {
                    source = std::mem::take(&mut next_source);
                }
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
    while instructions.pop_if(|last| last.is("NOP")).is_some() {}
    instructions.pop_if(|last| {
        let own_names = last.labels.iter().map(|label| format!("`({label})"));
        let mut own_names = own_names.chain(last.address.map(|address| format!("{address:#x}")));
        last.is("BRA") && own_names.any(|name| last.operands == [name])
    });
}

/// nvdisasm's listing of `cubin`, with source lines if it has them.
pub fn disassemble(cubin: &[u8]) -> Result<String> {
    let scratch = files::scratch_dir(&env::temp_dir())?;
    let path = scratch.path().join("module.cubin");
    fs::write(&path, cubin).map_err(Error::io("write", &path))?;
    let mut command = Command::new(CudaTool::Nvdisasm.find()?);
    command.args(["--print-code", "--print-line-info-inline"]).arg(path);
    Ok(tools::run(&mut command, "nvdisasm can't read the machine code")?.stdout)
}
