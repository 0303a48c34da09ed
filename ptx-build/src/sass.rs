//! Reading machine code from the listings of nvdisasm and cuobjdump, of any age, and of the tools that quote them.

mod line;

use std::iter::repeat;
use std::mem::take;
use std::process::Command;
use std::{env, fmt, fs};

use self::line::Item;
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

    /// Reads one statement. `is_marked` tells that it had an address, a prefix or a semicolon, as prose has not.
    fn parse(code: &str, is_marked: bool) -> Option<Self> {
        let (guard, code) = match code.strip_prefix('@') {
            Some(guarded) => guarded.split_once(char::is_whitespace).map(|(guard, code)| (Some(guard), code.trim()))?,
            None => (None, code),
        };
        let (mnemonic, operands) = code.split_once(char::is_whitespace).unwrap_or((code, ""));
        // Hints for the scheduler, such as `&wr=0x1` and `?trans1`, follow the operands.
        let operands = operands.split(['&', '?']).next()?;
        let opcode = mnemonic.split('.').next()?;
        let is_opcode = opcode.len() > 1
            && opcode.starts_with(|c: char| c.is_ascii_uppercase())
            && opcode.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
        let is_prose = |word: &str| {
            let word = word.trim_end_matches([',', '.', ':', '!']);
            !matches!(word, "c" | "pt") && word.chars().all(char::is_alphabetic) && word.contains(char::is_lowercase)
        };
        (is_opcode && (is_marked || !operands.split_whitespace().any(is_prose))).then(|| Self {
            address: None,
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

/// What a listing holds.
#[derive(Clone, Debug)]
pub struct Listing {
    /// Its kernels, in order.
    pub kernels: Vec<Kernel>,
    /// The lines that were not understood, each after its number.
    pub unread: Vec<(usize, String)>,
}

impl Listing {
    /// Reads a listing whose lines end in `\n` or `\r\n`.
    pub fn parse(text: &str) -> Self {
        let mut kernels = vec![Kernel { name: String::new(), target: None, instructions: Vec::new() }];
        let (mut target, mut source, mut labels, mut unread) = (None, None, Vec::new(), Vec::new());
        for (number, item) in (1..).zip(text.lines()).flat_map(|(number, text)| repeat(number).zip(line::items(text))) {
            match item {
                Item::Target(name) => target = Some(name),
                Item::Function(name) => {
                    kernels.push(Kernel { name, target: target.clone(), instructions: Vec::new() });
                    (source, labels) = (None, Vec::new());
                }
                Item::Source(file, line) => source = Some(Location { file, line }),
                Item::Label(label) => labels.push(label),
                Item::Statement { address, code, is_marked } => match Instruction::parse(&code, is_marked) {
                    Some(bare) => {
                        let placed = Instruction { address, source: source.clone(), labels: take(&mut labels), ..bare };
                        kernels.last_mut().expect("there is a first kernel").instructions.push(placed);
                    }
                    None => unread.push((number, code)),
                },
            }
        }
        kernels.iter_mut().for_each(|kernel| trim_padding(&mut kernel.instructions));
        kernels.retain(|kernel| !kernel.instructions.is_empty());
        Self { kernels, unread }
    }
}

/// The kernels in a listing.
pub fn parse_listing(listing: &str) -> Vec<Kernel> {
    Listing::parse(listing).kernels
}

/// ptxas ends each kernel with a branch to itself and some `NOP`s, which never run.
fn trim_padding(instructions: &mut Vec<Instruction>) {
    let is_code = |instruction: &Instruction| !instruction.is("NOP");
    let Some(end) = instructions.iter().rposition(is_code) else { return };
    let last = &instructions[end];
    let own_names = last.labels.iter().map(|label| format!("`({label})"));
    let mut own_names = own_names.chain(last.address.map(|address| format!("{address:#x}")));
    if last.is("BRA") && last.guard.is_none() && own_names.any(|name| last.operands == [name]) {
        instructions.truncate(end);
    }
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
