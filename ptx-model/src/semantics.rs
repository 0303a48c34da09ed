//! What an instruction computes, as a function from the values that it reads to those that it writes.
//!
//! A value is an `i128` that holds what its slot's type says: signed integers are sign-extended, and everything else
//! is zero-extended bits. A result may have excess bits, which are cut off.

use std::panic::Location;

use crate::instruction::Instruction;
use crate::{atomic, barrier, carry, compare, float, integer, logic, memory, movement, video, warp};

/// Why a thread can't go on. It reads as the end of "`ld.u32` in thread (0, 0, 0): …".
pub(crate) type Fault = String;

/// An instruction in the user's source.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    pub mnemonic: &'static str,
    pub location: &'static Location<'static>,
}

type Pure = Box<dyn Fn(&[i128], &mut [i128]) + Send + Sync>;
type Effect = Box<dyn Fn(&[i128], &mut [i128], Site) -> Result<(), Fault> + Send + Sync>;

pub(crate) enum Semantics {
    /// It computes one result from its first input.
    Unary(Box<dyn Fn(i128) -> i128 + Send + Sync>),
    /// From its first two.
    Binary(Box<dyn Fn(i128, i128) -> i128 + Send + Sync>),
    /// From its first three.
    Ternary(Box<dyn Fn(i128, i128, i128) -> i128 + Send + Sync>),
    /// It computes anything else on registers alone.
    Pure(Pure),
    /// It touches memory or other threads. Addresses are trusted, so only [`crate::Block::run`] may call it.
    Effect(Effect),
    /// It goes to the line that its input gives.
    Branch,
}

impl Semantics {
    /// Asks the instruction's family, which has no answer if the instruction has no model.
    pub fn of(instruction: &Instruction) -> Option<Self> {
        let decode = match instruction.family {
            _ if matches!(instruction.opcode(), "set" | "setp") => compare::decode,
            "integer" => integer::decode,
            "carry" => carry::decode,
            "logic" => logic::decode,
            "compare" => compare::decode,
            "float" | "half" => float::decode,
            "convert" => float::convert::decode,
            "move" | "control" | "cluster" => movement::decode,
            "load_store" | "cache" => memory::decode,
            "atomic" => atomic::decode,
            "barrier" => barrier::decode,
            "warp" => warp::decode,
            "video" => video::decode,
            _ => return None,
        };
        decode(instruction)
    }

    /// An instruction that changes nothing which a program can see, such as a hint to a cache.
    pub fn nothing() -> Self {
        Self::new(|_, _| {})
    }

    pub fn new(function: impl Fn(&[i128], &mut [i128]) + Send + Sync + 'static) -> Self {
        Self::Pure(Box::new(function))
    }

    pub fn unary(function: impl Fn(i128) -> i128 + Send + Sync + 'static) -> Self {
        Self::Unary(Box::new(function))
    }

    pub fn binary(function: impl Fn(i128, i128) -> i128 + Send + Sync + 'static) -> Self {
        Self::Binary(Box::new(function))
    }

    pub fn ternary(function: impl Fn(i128, i128, i128) -> i128 + Send + Sync + 'static) -> Self {
        Self::Ternary(Box::new(function))
    }

    pub fn effect(function: impl Fn(&[i128], &mut [i128], Site) -> Result<(), Fault> + Send + Sync + 'static) -> Self {
        Self::Effect(Box::new(function))
    }
}

/// The low `bits` bits of `value`, from 1 to 128 of them, read as signed or as unsigned.
#[inline(always)]
pub(crate) fn extend(value: i128, bits: u32, signed: bool) -> i128 {
    let excess = 128 - bits;
    if signed { value << excess >> excess } else { ((value << excess) as u128 >> excess) as i128 }
}

/// Element `index` of a value that is packed from elements of `bits` bits.
pub(crate) fn element(value: i128, index: u32, bits: u32, signed: bool) -> i128 {
    extend(value >> (index * bits), bits, signed)
}

/// The nearest value that fits in `bits` bits.
pub(crate) fn saturate(value: i128, bits: u32, signed: bool) -> i128 {
    if signed { value.clamp(-(1 << (bits - 1)), (1 << (bits - 1)) - 1) } else { value.clamp(0, (1 << bits) - 1) }
}
