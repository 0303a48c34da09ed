//! What can go wrong, as values. Nothing in this crate prints or panics for it.

use std::fmt;

use ptx_model::geometry::ThreadId;

/// PTX that can't be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReadError {
    /// The line of the text, from 1.
    pub line: u32,
    /// What is wrong there.
    pub message: String,
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}

/// A request of the host's that a device's memory can't meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryError {
    /// There is no room for that many bytes.
    OutOfMemory,
    /// The range lies in no one allocation, or the address is not the start of one.
    NotAllocated,
    /// The range overlaps an allocation.
    Overlaps,
}

impl fmt::Display for MemoryError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OutOfMemory => "the device is out of memory",
            Self::NotAllocated => "the memory is not allocated",
            Self::Overlaps => "the memory is allocated already",
        })
    }
}

/// Why a launch has no result.
#[derive(Clone, Debug)]
pub enum LaunchError {
    /// It never started.
    Refused(Refusal, String),
    /// It stopped on the way.
    Fault(Fault),
}

/// What is wrong with a launch that never starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// The grid, the block or the shared memory is too large, or is not what the kernel's directives ask for.
    Size,
    /// The cluster doesn't divide the grid, or is not what the directives ask for.
    Cluster,
    /// The parameters have the wrong number of bytes.
    Parameters,
    /// The kernel can reach an instruction or a function that has no model.
    Unmodelled,
}

impl fmt::Display for LaunchError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused(_, reason) => f.write_str(reason),
            Self::Fault(fault) => fault.fmt(f),
        }
    }
}

/// What stops a running kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// An access outside every allocation, or to memory of the wrong kind.
    Address,
    /// An access that is not aligned to its size.
    Misaligned,
    /// `trap` or `brkpt`.
    Trap,
    /// A failed `assert` of CUDA's.
    Assertion,
    /// Threads that wait for ever.
    Deadlock,
    /// Calls that are nested too deeply.
    StackOverflow,
    /// Operands for which PTX gives an instruction no meaning.
    Operands,
    /// Two accesses that the memory model leaves unordered. Only a launch with checks finds this kind and the next two.
    Race,
    /// A use of bits that were never written.
    Undefined,
    /// A barrier, an mbarrier or a `wgmma` that is used against its rules.
    Misuse,
}

/// A line of the source that the PTX was compiled from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct SourceLine {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

/// A thread at an instruction.
#[derive(Clone, Debug)]
pub struct Place {
    /// The thread, or the first of several.
    pub thread: ThreadId,
    /// What it does there, if the fault's message doesn't say.
    pub note: String,
    /// The instruction, as it is written.
    pub instruction: String,
    /// Its line in the PTX.
    pub line: u32,
    /// Its line of source, if the PTX has `.loc`, and then each line that this was inlined into or called from.
    pub source: Vec<SourceLine>,
}

/// The end of a kernel that can't go on.
#[derive(Clone, Debug)]
pub struct Fault {
    /// Its kind.
    pub kind: FaultKind,
    /// What happened.
    pub message: String,
    /// Where. A deadlock has a place for each wait.
    pub places: Vec<Place>,
    /// What would mend it.
    pub help: Option<&'static str>,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        for Place { thread, note, instruction, line, source } in &self.places {
            write!(f, "\n  {thread}{}{note}", if note.is_empty() { "" } else { " " })?;
            write!(f, "\n    in `{instruction}`, line {line} of the PTX")?;
            for (depth, SourceLine { file, line, column }) in source.iter().enumerate() {
                write!(f, "\n    {} {file}:{line}:{column}", if depth == 0 { "at" } else { "from" })?;
            }
        }
        self.help.map_or(Ok(()), |help| write!(f, "\n  help: {help}"))
    }
}

impl std::error::Error for ReadError {}
impl std::error::Error for MemoryError {}
impl std::error::Error for LaunchError {}
impl std::error::Error for Fault {}

/// A fault whose place is yet to be added.
#[derive(Debug)]
pub(crate) struct Cause {
    pub kind: FaultKind,
    pub message: String,
    /// The lane that is at fault, if it is one in particular.
    pub lane: Option<usize>,
    /// The places, if they are not just that of the lane.
    pub witnesses: Vec<Witness>,
    pub help: Option<&'static str>,
}

impl Cause {
    pub fn new(kind: FaultKind, message: impl Into<String>) -> Box<Self> {
        Box::new(Self { kind, message: message.into(), lane: None, witnesses: Vec::new(), help: None })
    }
}

/// A thread at a step, by the rank of its cluster in the grid, of its warp in that, and its lane.
#[derive(Debug)]
pub(crate) struct Witness {
    pub cluster: u64,
    pub warp: usize,
    pub lane: usize,
    pub step: usize,
    pub note: String,
}

/// The outcome of a part of an instruction. The error is boxed, so that the usual outcome fits a register.
pub(crate) type Outcome<T = ()> = Result<T, Box<Cause>>;

#[cold]
pub(crate) fn fault<T>(kind: FaultKind, message: impl Into<String>) -> Outcome<T> {
    Err(Cause::new(kind, message))
}

/// What a check has found, with the threads that take part and what would mend it.
#[cold]
pub(crate) fn finding<T>(
    kind: FaultKind,
    message: impl Into<String>,
    witnesses: impl IntoIterator<Item = Witness>,
    help: &'static str,
) -> Outcome<T> {
    let (message, witnesses) = (message.into(), witnesses.into_iter().collect());
    Err(Box::new(Cause { kind, message, lane: None, witnesses, help: Some(help) }))
}

/// Names the lane that is at fault.
#[inline]
pub(crate) fn in_lane<T>(lane: usize, outcome: Outcome<T>) -> Outcome<T> {
    outcome.map_err(|mut cause| {
        cause.lane.get_or_insert(lane);
        cause
    })
}
