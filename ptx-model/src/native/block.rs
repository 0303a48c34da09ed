//! The interpreter. Users run it unoptimised, so its inner loops index by hand and call as little as they can.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::panic::Location;
use std::rc::Rc;
use std::sync::OnceLock;

use ptx_isa::Kind;

use super::effects::{Context, perform};
use super::listing::Line;
use super::rendezvous::Site;
use super::thread::with_thread;
use crate::decode::{self, Operation, Slot, Statement, Value};
use crate::ops::{Pure, Special};

/// No instruction with a model reads more values than this, or writes more than half as many.
const MOST_VALUES: usize = 32;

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
        let (mut inputs, mut outputs) = ([0; MOST_VALUES], [0; MOST_VALUES / 2]);
        let mut next = 0;
        while next < steps.len() {
            let (step, line) = (&steps[next], next);
            next += 1;
            if matches!(&step.guard, Some(guard) if guard.read(registers) & 1 == 0) {
                continue;
            }
            let Ok(decoded) = &step.decoded else {
                step.fail(
                    "it has no model in `cpu::launch`; try the simulator, with `cargo ptx sim` or `cargo ptx run`",
                )
            };
            decoded.read(registers, &mut inputs);
            match &decoded.operation {
                Operation::Compute(compute) => {
                    decoded.write(&compute.apply([inputs[0], inputs[1], inputs[2], inputs[3], inputs[4]]), registers);
                }
                Operation::Branch => next = inputs[0] as usize,
                operation => {
                    let site = Site { location: Location::caller(), line, mnemonic: step.mnemonic };
                    let context = Context { site, registers, sinks: decoded.sinks };
                    let (inputs, results) = (&inputs[..decoded.sources.len()], &mut outputs[..]);
                    // SAFETY: the caller vouches for the addresses.
                    if let Err(fault) = unsafe { perform(operation, inputs, results, &context) } {
                        step.fail(&fault);
                    }
                    decoded.write(&outputs, registers);
                }
            }
        }
        let count = operands.len();
        operands.copy_from_slice(&registers[..count]);
    }

    /// The first instruction or special register in the block that has no model.
    pub fn unmodelled(&self) -> Option<&'static str> {
        self.steps().iter().find_map(|step| step.decoded.as_ref().err().copied())
    }

    fn steps(&self) -> &[Step] {
        self.steps.get_or_init(|| {
            let lines = self.listing.lines().filter(|line| !line.trim().is_empty());
            let parse = |text| Line::parse(text).unwrap_or_else(|| panic!("`{text}` is not a line of a listing"));
            lines.map(|text| Step::new(&parse(text), self.registers)).collect::<Vec<_>>()
        })
    }
}

/// One line.
struct Step {
    mnemonic: &'static str,
    guard: Option<Source>,
    /// What to do, or the name of what has no model.
    decoded: Result<Decoded, &'static str>,
}

impl Step {
    fn new(line: &Line, carry: usize) -> Self {
        let guard = line.guard.and_then(|value| Source::new(value, 0));
        Self { mnemonic: line.mnemonic.trim_start_matches('?'), guard, decoded: Decoded::new(line, carry) }
    }

    #[track_caller]
    fn fail(&self, fault: &str) -> ! {
        let name = self.decoded.as_ref().err().unwrap_or(&self.mnemonic);
        panic!("`{name}` in {}: {fault}", with_thread(|thread| thread.id))
    }
}

struct Decoded {
    operation: Operation,
    sources: Box<[Source]>,
    /// The inputs that are `_`.
    sinks: u32,
    targets: Box<[Option<Target>]>,
}

impl Decoded {
    fn new(line: &Line, carry: usize) -> Result<Self, &'static str> {
        let mnemonic = line.mnemonic.trim_start_matches('?');
        let forms = ptx_isa::lookup(&line.mnemonic.split('.').collect::<Vec<_>>()).map_err(|_| mnemonic)?;
        let statement = Statement::new(&forms, &line.arguments, carry).ok_or(mnemonic)?;
        let operation = Operation::of(&statement).ok_or(mnemonic)?;
        let (mut sources, mut sinks) = (Vec::new(), 0);
        for slot in &statement.inputs {
            sinks |= u32::from(slot.value == Value::Sink) << sources.len();
            sources.push(Source::of(slot).ok_or_else(|| special_register_in(line))?);
        }
        Ok(Self {
            operation,
            sources: sources.into(),
            sinks,
            targets: statement.outputs.iter().map(Target::of).collect(),
        })
    }

    fn read(&self, registers: &[u128], inputs: &mut [u64; MOST_VALUES]) {
        let mut index = 0;
        while index < self.sources.len() {
            inputs[index] = self.sources[index].read(registers);
            index += 1;
        }
    }

    fn write(&self, outputs: &[u64], registers: &mut [u128]) {
        let mut index = 0;
        while index < self.targets.len() {
            if let Some(Target { register, excess, signed, is_upper }) = self.targets[index] {
                let (value, register) = ((outputs[index] as u128) << excess, &mut registers[register]);
                *register = match is_upper {
                    true => *register | value,
                    false if signed => (value as i128 >> excess) as u128,
                    false => value >> excess,
                };
            }
            index += 1;
        }
    }
}

fn special_register_in(line: &Line) -> &'static str {
    match line.arguments.last() {
        Some(decode::Argument::Scalar(Value::Special(name))) => name,
        _ => line.mnemonic,
    }
}

enum Source {
    /// A register, and how far it is shifted right.
    Register(usize, usize),
    Inverted(usize),
    Constant(u64),
    Special(Special),
    Sum(Box<[Source; 2]>),
}

impl Source {
    fn of(slot: &Slot) -> Option<Self> {
        let source = Self::new(slot.value, slot.word)?;
        let Some(offset) = slot.offset else { return Some(source) };
        Some(Self::Sum(Box::new([source, Self::new(offset, 0)?])))
    }

    fn new(value: Value, word: usize) -> Option<Self> {
        Some(match value {
            Value::Register { index, inverted: false, .. } => Self::Register(index, 64 * word),
            Value::Register { index, inverted: true, .. } => Self::Inverted(index),
            Value::Immediate(value) => Self::Constant((value >> (64 * word)) as u64),
            Value::Special(name) => Self::Special(decode::special(name, word)?),
            Value::Sink => Self::Constant(0),
        })
    }

    fn read(&self, registers: &[u128]) -> u64 {
        match self {
            Self::Register(index, shift) => (registers[*index] >> shift) as u64,
            Self::Inverted(index) => !registers[*index] as u64,
            Self::Constant(value) => *value,
            Self::Special(special) => with_thread(|thread| thread.read(*special)),
            Self::Sum(terms) => terms[0].read(registers).wrapping_add(terms[1].read(registers)),
        }
    }
}

#[derive(Clone, Copy)]
struct Target {
    register: usize,
    /// The bits of the register that lie above the value's.
    excess: u32,
    signed: bool,
    /// Whether it is the upper half of 128 bits, which is written after the lower.
    is_upper: bool,
}

impl Target {
    fn of(slot: &Slot) -> Option<Self> {
        let Value::Register { index, .. } = slot.value else { return None };
        let (excess, signed) = (128 - slot.ty.bits.min(64), slot.ty.kind == Kind::Signed);
        Some(Self { register: index, excess, signed, is_upper: slot.word == 1 })
    }
}
