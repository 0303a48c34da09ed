//! The interpreter. Users run it unoptimised, so its inner loops index by hand and call as little as they can.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::panic::Location;
use std::rc::Rc;
use std::sync::OnceLock;

use ptx_isa::{Gather, Kind, Type};

use crate::instruction::{Instruction, Port};
use crate::listing::{Line, Term};
use crate::semantics::{Fault, Semantics, Site, extend};
use crate::{launch, special};

/// No instruction with a model reads or writes more values than this.
const MOST_VALUES: usize = 12;

/// Runs a listing as [`Block::run`] does, decoding it only once on each thread.
///
/// A `static` block in each invocation would be simpler, but would slow down the compilation of every one.
///
/// # Safety
///
/// As for [`Block::run`].
#[track_caller]
pub unsafe fn run<const N: usize>(listing: &'static str, registers: usize, mut operands: [u128; N]) -> [u128; N] {
    unsafe { cached(listing, registers).run(&mut operands) };
    operands
}

fn cached(listing: &'static str, registers: usize) -> Rc<Block> {
    thread_local! {
        static BLOCKS: RefCell<BTreeMap<[usize; 3], Rc<Block>>> = const { RefCell::new(BTreeMap::new()) };
    }
    let key = [listing.as_ptr().addr(), listing.len(), registers];
    let new = || Rc::new(Block::new(listing, registers));
    // A destructor may run a block after the cache is gone.
    let cached = BLOCKS.try_with(|blocks| Rc::clone(blocks.borrow_mut().entry(key).or_insert_with(new)));
    cached.unwrap_or_else(|_| new())
}

/// One invocation of `ptx!`. It is decoded when it first runs.
pub struct Block {
    listing: &'static str,
    registers: usize,
    steps: OnceLock<Vec<Step>>,
}

impl Block {
    /// A block that runs `listing`, which uses `registers` registers in all.
    pub const fn new(listing: &'static str, registers: usize) -> Self {
        Self { listing, registers, steps: OnceLock::new() }
    }

    /// Runs the block, with `operands` as its first registers.
    ///
    /// # Safety
    ///
    /// Each address that the block uses outside shared memory must be valid for that access.
    ///
    /// # Panics
    ///
    /// On an instruction that has no model, and where a GPU would fault or hang.
    #[track_caller]
    pub unsafe fn run(&self, operands: &mut [u128]) {
        let steps: &[Step] = self.steps();
        // The last register is the carry flag.
        let mut registers = vec![0; self.registers + 1];
        let registers = registers.as_mut_slice();
        registers[..operands.len()].copy_from_slice(operands);
        let (mut inputs, mut outputs) = ([0; MOST_VALUES], [0; MOST_VALUES]);
        let mut next = 0;
        while next < steps.len() {
            let step = &steps[next];
            next += 1;
            if matches!(&step.guard, Some(guard) if guard.read(registers) == 0) {
                continue;
            }
            let Ok(operation) = &step.operation else { step.fail("it has no model on the CPU".into()) };
            operation.read(registers, &mut inputs);
            match &operation.semantics {
                Semantics::Unary(function) => outputs[0] = function(inputs[0]),
                Semantics::Binary(function) => outputs[0] = function(inputs[0], inputs[1]),
                Semantics::Ternary(function) => outputs[0] = function(inputs[0], inputs[1], inputs[2]),
                Semantics::Pure(function) => function(&inputs, &mut outputs),
                Semantics::Effect(function) => {
                    let site = Site { mnemonic: step.mnemonic, location: Location::caller() };
                    if let Err(fault) = function(&inputs, &mut outputs, site) {
                        step.fail(fault);
                    }
                }
                Semantics::Branch => next = inputs[0] as usize,
            }
            operation.write(&outputs, registers);
        }
        let count = operands.len();
        operands.copy_from_slice(&registers[..count]);
    }

    /// The first instruction or special register in the block that has no model.
    pub fn unmodelled(&self) -> Option<&'static str> {
        self.steps().iter().find_map(|step| step.operation.as_ref().err().copied())
    }

    fn steps(&self) -> &[Step] {
        self.steps.get_or_init(|| {
            let lines = self.listing.lines().filter(|line| !line.trim().is_empty());
            let parse = |text| Line::parse(text).unwrap_or_else(|| panic!("`{text}` is not a line of a listing"));
            lines.map(|text| Step::new(&parse(text), self.registers)).gather()
        })
    }
}

/// A decoded line.
struct Step {
    mnemonic: &'static str,
    guard: Option<Reader>,
    /// What to do, or the name of what has no model.
    operation: Result<Operation, &'static str>,
}

impl Step {
    fn new(line: &Line, carry: usize) -> Self {
        let mnemonic = line.mnemonic.trim_start_matches('?');
        let guard = line.guard.and_then(|term| Reader::new(&Port { ty: Type::PREDICATE, term, offset: None }).ok());
        let operation = Instruction::new(line, carry).ok_or(mnemonic).and_then(|instruction| {
            Ok(Operation {
                semantics: Semantics::of(&instruction).ok_or(mnemonic)?,
                readers: instruction.inputs.iter().map(Reader::new).try_gather()?.into(),
                writers: instruction.outputs.iter().map(Writer::new).gather().into(),
            })
        });
        Self { mnemonic, guard, operation }
    }

    #[track_caller]
    fn fail(&self, fault: Fault) -> ! {
        let name = self.operation.as_ref().err().unwrap_or(&self.mnemonic);
        panic!("`{name}` in {}: {fault}", launch::with_thread(ToString::to_string))
    }
}

struct Operation {
    semantics: Semantics,
    readers: Box<[Reader]>,
    writers: Box<[Writer]>,
}

impl Operation {
    fn read(&self, registers: &[u128], inputs: &mut [i128; MOST_VALUES]) {
        let mut index = 0;
        while index < self.readers.len() {
            inputs[index] = self.readers[index].read(registers);
            index += 1;
        }
    }

    fn write(&self, outputs: &[i128; MOST_VALUES], registers: &mut [u128]) {
        let mut index = 0;
        while index < self.writers.len() {
            if let Writer { register: Some(register), bits, signed } = self.writers[index] {
                registers[register] = extend(outputs[index], bits, signed) as u128;
            }
            index += 1;
        }
    }
}

struct Reader {
    source: Source,
    bits: u32,
    signed: bool,
}

impl Reader {
    fn new(port: &Port) -> Result<Self, &'static str> {
        let mut source = Source::new(port.term)?;
        if let Some(offset) = port.offset {
            source = Source::Sum(Box::new([source, Source::new(offset)?]));
        }
        Ok(Self { source, bits: port.ty.bits, signed: port.ty.kind == Kind::Signed })
    }

    #[inline(always)]
    fn read(&self, registers: &[u128]) -> i128 {
        extend(self.source.read(registers), self.bits, self.signed)
    }
}

enum Source {
    Register(usize),
    Inverted(usize),
    Constant(i128),
    Special(special::Read),
    Sum(Box<[Source; 2]>),
}

impl Source {
    fn new(term: Term) -> Result<Self, &'static str> {
        Ok(match term {
            Term::Register { index, inverted: false, .. } => Self::Register(index),
            Term::Register { index, inverted: true, .. } => Self::Inverted(index),
            Term::Immediate(value) => Self::Constant(value),
            Term::Special(name) => Self::Special(special::decode(name).ok_or(name)?),
            Term::Sink => Self::Constant(0),
        })
    }

    fn read(&self, registers: &[u128]) -> i128 {
        match self {
            Self::Register(index) => registers[*index] as i128,
            Self::Inverted(index) => !registers[*index] as i128,
            Self::Constant(value) => *value,
            Self::Special(read) => launch::with_thread(read).into(),
            Self::Sum(terms) => terms[0].read(registers).wrapping_add(terms[1].read(registers)),
        }
    }
}

struct Writer {
    register: Option<usize>,
    bits: u32,
    signed: bool,
}

impl Writer {
    fn new(port: &Port) -> Self {
        let register = if let Term::Register { index, .. } = port.term { Some(index) } else { None };
        Self { register, bits: port.ty.bits, signed: port.ty.kind == Kind::Signed }
    }
}
