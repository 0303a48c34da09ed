//! Running ptxas, and reading what it says about each kernel.

use std::collections::BTreeMap;
use std::env;
use std::path::Path;
use std::process::Command;

use ptx_isa::Version;

use crate::build::Progress;
use crate::error::{Error, Result};
use crate::stage::Frame;
use crate::tools::CudaTool;
use crate::{files, module, tools};

/// What a kernel uses, with the functions that it calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Resources {
    /// Registers for each thread.
    pub registers: u32,
    /// Bytes of static shared memory.
    pub shared: u32,
    /// Bytes of stack for each thread.
    pub stack: u32,
    /// Bytes stored because registers ran out.
    pub spill_stores: u32,
    /// Bytes loaded back.
    pub spill_loads: u32,
}

/// An assembled module.
#[derive(Debug)]
pub struct Assembly {
    /// The machine code.
    pub cubin: Vec<u8>,
    /// What ptxas printed.
    pub log: String,
}

impl Assembly {
    /// What each kernel uses, by name.
    pub fn resources(&self) -> BTreeMap<String, Resources> {
        resources(&self.log)
    }
}

/// Assembles `ptx` for the target that it names.
pub fn assemble(ptx: &str) -> Result<Assembly> {
    let target = ptx.lines().find_map(|line| module::words(line.trim_start().strip_prefix(".target")?).next());
    let target = target.ok_or_else(|| Error::new("this is not PTX: it has no `.target` line"))?;
    let scratch = files::scratch_dir(&env::temp_dir())?;
    files::write(&scratch.path().join("module.ptx"), ptx)?;

    let mut command = Command::new(CudaTool::Ptxas.find()?);
    command.current_dir(scratch.path()).args(["--verbose", "module.ptx", "--output-file=module.cubin"]);
    command.arg(format!("--gpu-name={target}"));
    let printed = tools::run(&mut command, "ptxas refuses the PTX").map_err(|error| {
        let quoted = quote_lines(error.diagnostics(), ptx);
        error.with_diagnostics(quoted)
    })?;
    let cubin = scratch.path().join("module.cubin");
    Ok(Assembly {
        cubin: std::fs::read(&cubin).map_err(Error::io("read", &cubin))?,
        log: printed.stderr + &printed.stdout,
    })
}

/// [`assemble`], with the result kept in the file `memo` for as long as the PTX and the assembler stay the same.
pub(crate) fn assemble_once(ptx: &str, assembler: &Path, memo: &Path, progress: Progress) -> Result<Assembly> {
    let both = files::remembered(memo, (ptx, assembler, files::modified(assembler)), || {
        progress.report("Checking", &format!("the PTX with {}", assembler.display()));
        assemble(ptx).map(|Assembly { cubin, log }| [log.as_bytes(), &[0], &cubin].concat())
    })?;
    let mut parts = both.splitn(2, |&byte| byte == 0);
    let log = String::from_utf8_lossy(parts.next().unwrap_or_default()).into();
    Ok(Assembly { cubin: parts.next().unwrap_or_default().to_vec(), log })
}

/// The newest PTX version that `ptxas` takes. Only recent ones can list theirs, but each names it when refusing another.
pub(crate) fn newest_version(ptxas: &Path) -> Option<Version> {
    let mut command = Command::new(ptxas);
    let refusal = tools::run(command.args(["--input-as-string", ".version 99.9\n.target sm_75"]), "").err()?;
    refusal.diagnostics().split_once("current version is '")?.1.split('\'').next()?.parse().ok()
}

/// Puts the PTX, and the function that it is in, under each message that has a line number.
fn quote_lines(log: &str, ptx: &str) -> String {
    let functions = module::functions(ptx);
    let lines: Vec<_> = ptx.split_inclusive('\n').collect();
    let quote = |message: &str| {
        let index = message.split_once(", line ")?.1.split_once(';')?.0.parse::<usize>().ok()?.checked_sub(1)?;
        let code = lines.get(index)?.split_whitespace().collect::<Vec<_>>().join(" ");
        let offset = lines[..index].iter().map(|line| line.len()).sum();
        Some(match functions.iter().find(|function| function.span.contains(&offset)) {
            Some(function) => format!("    in `{:#}`: {code}\n", rustc_demangle::demangle(function.name)),
            None => format!("    {code}\n"),
        })
    };
    let faults = log.lines().filter(|line| !line.starts_with("ptxas info"));
    faults.map(|message| format!("{message}\n{}", quote(message).unwrap_or_default())).collect()
}

/// The kernel that a line of the log starts on.
fn started_kernel(line: &str) -> Option<&str> {
    line.split_once("Compiling entry function '")?.1.split('\'').next()
}

fn resources(log: &str) -> BTreeMap<String, Resources> {
    let mut kernels: Vec<(String, Resources)> = Vec::new();
    for line in log.lines() {
        kernels.extend(started_kernel(line).map(|name| (name.to_owned(), Resources::default())));
        let Some((_, used)) = kernels.last_mut() else { continue };
        let number_before = |unit: &str| line.split_once(unit)?.0.split_whitespace().next_back()?.parse().ok();
        let amount = |unit: &str| number_before(unit).unwrap_or(0u32);
        used.registers = used.registers.max(amount(" registers"));
        used.shared += amount(" bytes smem");
        used.stack = used.stack.max(amount(" bytes stack frame")).max(amount(" bytes cumulative stack size"));
        used.spill_stores += amount(" bytes spill stores");
        used.spill_loads += amount(" bytes spill loads");
    }
    kernels.into_iter().collect()
}

/// What in ptxas's log will cost speed or may be wrong. It files some of the worst of that under "info", with a
/// code from C7500 up. `frames` says why kernels have stack frames.
pub(crate) fn warnings(log: &str, frames: &BTreeMap<String, Frame>) -> Vec<String> {
    let mut warnings = Vec::new();
    for (kernel, Resources { registers, stack, spill_stores, spill_loads, .. }) in resources(log) {
        if spill_stores + spill_loads > 0 && !matches!(frames.get(&kernel), Some(Frame::Prints)) {
            warnings.push(format!(
                "kernel `{kernel}` spills registers to local memory ({spill_stores} bytes stored, {spill_loads} loaded, \
                 with {registers} registers); keep fewer values alive, or lower `max_threads` or `min_blocks`"
            ));
        } else if stack > 0 {
            let place = match frames.get(&kernel) {
                Some(Frame::Prints | Frame::Libdevice) => continue,
                Some(Frame::UsedAt(line)) => format!(", for a variable used at {line}"),
                None => String::new(),
            };
            warnings.push(format!(
                "kernel `{kernel}` has a stack frame of {stack} bytes in local memory{place}; the usual causes are an \
                 array with an index that is not constant, and a reference passed to a function that is not inlined"
            ));
        }
    }
    for warning in log.lines().filter_map(reworded) {
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }
    warnings
}

fn reworded(line: &str) -> Option<String> {
    let (kind, message) = line.split_once(": ")?;
    let (text, kernel) = message.rsplit_once(" function '").unwrap_or((message, ""));
    let name = kernel.trim_end_matches(['\'', '.']);
    let subject = match rustc_demangle::try_demangle(name) {
        Ok(function) => format!("function `{function:#}`"),
        Err(_) => format!("kernel `{name}`"),
    };
    if let Some((_, cause)) = text.split_once("instructions are serialized due to ") {
        let cause = cause.trim_end_matches(" in the").trim_end_matches(" for the");
        Some(format!("{subject} runs its wgmma instructions one at a time, due to {cause}"))
    } else if text.contains("warpgroup.wait is injected") {
        Some(format!("{subject} uses a wgmma's result before `wgmma.wait_group`, so ptxas adds a wait"))
    } else if text.contains("warpgroup.arrive is injected") {
        Some(format!("{subject} writes a wgmma's registers after `wgmma.fence`, so ptxas adds a fence"))
    } else {
        (kind.contains("warning") || message.starts_with("(C75")).then(|| format!("ptxas: {}", message.trim()))
    }
}
