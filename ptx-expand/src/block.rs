//! A checked block: all that the lowerings know.

use std::rc::Rc;

use proc_macro2::Ident;
use ptx_isa::{Effects, Role, Type, Values, Version};

use crate::RustSlot;
use crate::error::Range;
use crate::rust_types::Class;
use crate::syntax::{Name, OperandExpr, Root, Sign, Step};

/// An invocation that has been checked: loops are unrolled, and names resolved.
#[derive(Default)]
pub struct Block {
    pub(crate) instructions: Vec<Instruction>,
    /// For each label, the index of the instruction that follows it.
    pub(crate) labels: Vec<usize>,
    pub(crate) registers: Vec<Register>,
    pub(crate) accesses: Vec<Access>,
    /// In the order of their first appearance.
    pub(crate) operands: Vec<RustOperand>,
    pub(crate) constants: Vec<Constant>,
    /// The Rust places named in `#[holds(…)]`.
    pub(crate) held: Vec<Expression>,
    /// Pairs of equal spellings that were taken for one name, which rustc must confirm.
    pub(crate) assumed_same: Vec<[Name; 2]>,
    pub(crate) obligations: Vec<Obligation>,
    pub(crate) addressed: Addressed,
    /// The PTX version that is needed if the operands that may be predicates are.
    pub(crate) newest_with_predicates: Option<(Version, Rc<str>)>,
    /// The newest PTX version that an instruction needs, if the target doesn't imply it.
    pub(crate) newest: Option<(Version, Rc<str>)>,
}

pub(crate) struct Instruction {
    pub guard: Option<Value>,
    pub mnemonic: Rc<str>,
    pub range: Range,
    pub unchecked: bool,
    pub effects: Effects,
    pub arguments: Vec<Argument>,
}

pub(crate) enum Argument {
    Value(Value),
    Vector(Vec<Value>),
    Address { base: Value, offset: Value, rest: Vec<Argument>, unified: bool },
    Pair(Box<[Argument; 2]>),
    Label(usize),
}

#[derive(Clone)]
pub(crate) enum Value {
    /// The register `accesses[access].register + element`.
    Register {
        access: usize,
        element: usize,
        sign: Option<Sign>,
        selector: Option<String>,
    },
    Integer(i128),
    Single(u32),
    Double(u64),
    Constant(usize),
    Special(String),
    Sink,
}

/// One appearance of a register, or of a whole array of them, in an instruction.
pub(crate) struct Access {
    pub instruction: usize,
    pub register: usize,
    pub len: usize,
    pub role: Role,
    /// The type that the instruction gives it.
    pub ty: Type,
    /// Whether the register may be wider than `ty`.
    pub wider: bool,
    /// Whether the role is a guess, as for a declared register in an `#[unchecked]` instruction.
    pub is_guess: bool,
    pub range: Range,
}

/// A declared register, or one that holds a Rust value.
#[derive(Default)]
pub(crate) struct Register {
    /// 1 for a predicate.
    pub bits: u32,
    /// Its name, if it is declared in the block.
    pub name: Option<Rc<str>>,
    /// Whether some path reads it before anything writes it.
    pub needs_initial_value: bool,
    /// Whether some path leaves the block without writing it.
    pub may_keep_value: bool,
}

/// A Rust expression or place, and every use of it.
pub(crate) struct RustOperand {
    pub expression: Expression,
    /// Its first register. A whole array has one for each element.
    pub register: usize,
    pub len: Option<usize>,
    pub is_read: bool,
    pub is_written: bool,
    /// Whether a Rust integer wider than the register gets the register's sign.
    pub extends_sign: bool,
    /// One for each different slot that it stands in, the strictest first.
    pub checks: Vec<TypeCheck>,
    /// The index of the first instruction that writes it. Operands are written back in this order.
    pub first_write: Option<usize>,
    /// The pointers that its expression follows.
    pub pointers: Vec<Expression>,
    pub load: Load,
    /// The local that says whether the block has written it, if it must be left alone otherwise.
    pub store_if: Option<Ident>,
}

/// When Rust evaluates an operand that is read.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Load {
    Always,
    /// Where the earlier operand `guard` lets the instructions that read it run.
    If {
        guard: usize,
        negated: bool,
    },
    /// The register starts at zero.
    Never,
}

/// Variables, and memory that must not be one of them. Each has the index of the first instruction that writes it, and
/// of the last that would notice an earlier write.
#[derive(Default)]
pub(crate) struct Addressed {
    pub variables: Vec<(Expression, [usize; 2])>,
    pub targets: Vec<(Target, [usize; 2])>,
}

/// What a pointer leads to.
pub(crate) enum Target {
    Address { operand: usize, offset: isize },
    Place(Expression),
}

/// What the block relies on, and only rustc can check.
pub(crate) enum Obligation {
    /// This pointer is no raw one, whose target the block might also reach another way.
    Unaliased(Expression),
    /// This pointer is no raw one, whose target may not be there when the instruction is skipped.
    Readable(Expression),
    /// These two fields of `parent`, or else two statics, are different places.
    Apart { parent: Option<Expression>, places: [Expression; 2] },
    /// This place can still be used after the block's writes, so it borrows nothing that they change.
    StillBorrowed(Expression),
}

/// An operand as written, in one round of the loops around it.
#[derive(Clone)]
pub(crate) struct Expression {
    pub expr: Rc<OperandExpr>,
    /// Whether the expression's sign is part of the Rust expression.
    pub signed: bool,
    /// How many of the expression's steps are; a video selector is not.
    pub steps: usize,
    /// The value of each index, where the macro knows it.
    pub indices: Vec<Option<i128>>,
    /// The loop variables that the expression mentions.
    pub loop_values: Vec<(Ident, i128)>,
}

/// Which operand of which instruction something is, for error messages.
#[derive(Clone)]
pub(crate) struct Position {
    pub mnemonic: Rc<str>,
    /// Counted from 1. The guard is 0.
    pub number: usize,
}

pub(crate) struct TypeCheck {
    pub slot: RustSlot,
    pub position: Position,
    pub range: Range,
}

/// A Rust constant that becomes an immediate.
pub(crate) struct Constant {
    pub expression: Expression,
    pub negative: bool,
    pub legal: Values,
    /// The slot's type.
    pub ty: Type,
    pub position: Position,
}

impl Block {
    /// Records that the next instruction uses a register, or `len` of them from it on.
    pub(crate) fn add_access(
        &mut self,
        register: usize,
        len: Option<usize>,
        ty: Type,
        role: Role,
        range: Range,
    ) -> usize {
        let (instruction, len) = (self.instructions.len(), len.unwrap_or(1));
        self.accesses.push(Access { instruction, register, len, role, ty, wider: false, is_guess: false, range });
        self.accesses.len() - 1
    }

    /// Whether any instruction has `effect`.
    pub(crate) fn any(&self, effect: fn(&Effects) -> bool) -> bool {
        self.instructions.iter().any(|instruction| effect(&instruction.effects))
    }

    /// Whether it may be merged with an equal block, moved or dropped. One with a loop may not, since it may never end.
    pub(crate) fn is_pure(&self) -> bool {
        !self.any(|effects| effects.volatile)
            && !self.has_loop()
            && self.operands.iter().any(|operand| operand.is_written)
    }

    /// The register that guards `instruction`, and whether it is negated.
    pub(crate) fn guard(&self, instruction: &Instruction) -> Option<(usize, bool)> {
        let Some(Value::Register { access, sign, .. }) = instruction.guard else { return None };
        Some((self.accesses[access].register, sign.is_some()))
    }

    /// Whether any branch goes backwards.
    pub(crate) fn has_loop(&self) -> bool {
        let goes_back = |(index, instruction): (usize, &Instruction)| {
            instruction.label().is_some_and(|label| self.labels[label] <= index)
        };
        self.instructions.iter().enumerate().any(goes_back)
    }
}

impl Value {
    /// A register with no sign or selector.
    pub fn register(access: usize, element: usize) -> Self {
        Self::Register { access, element, sign: None, selector: None }
    }
}

impl Instruction {
    /// One that is checked, and has no guard.
    pub fn new(mnemonic: Rc<str>, range: Range, effects: Effects, arguments: Vec<Argument>) -> Self {
        Self { guard: None, mnemonic, range, unchecked: false, effects, arguments }
    }

    /// The label that it may branch to.
    pub fn label(&self) -> Option<usize> {
        self.arguments
            .iter()
            .find_map(|argument| if let Argument::Label(label) = argument { Some(*label) } else { None })
    }
}

impl RustOperand {
    /// An operand that is only read, and always.
    pub fn new(expression: Expression, register: usize, checks: Vec<TypeCheck>) -> Self {
        Self {
            expression,
            register,
            len: checks[0].slot.len,
            is_read: true,
            is_written: false,
            extends_sign: false,
            checks,
            first_write: None,
            pointers: Vec::new(),
            load: Load::Always,
            store_if: None,
        }
    }

    pub fn registers(&self) -> std::ops::Range<usize> {
        self.register..self.register + self.len.unwrap_or(1)
    }

    /// Whether its type decides between two forms of an instruction.
    pub fn may_be_predicate(&self) -> bool {
        self.checks[0].slot.class == Class::OrPredicate
    }
}

impl Access {
    pub fn registers(&self) -> std::ops::Range<usize> {
        self.register..self.register + self.len
    }
}

impl Position {
    /// "operand 2 of `add.u32`", with `number` written for the 2.
    pub fn describe(&self, number: &dyn std::fmt::Display) -> String {
        match self.number {
            0 => format!("the guard of `{}`", self.mnemonic),
            _ => format!("operand {number} of `{}`", self.mnemonic),
        }
    }
}

impl std::fmt::Display for Position {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.describe(&self.number))
    }
}

impl Expression {
    /// Whether it can be assigned to, as far as its syntax shows.
    pub fn is_place(&self) -> bool {
        !self.signed && (self.steps > 0 || matches!(self.expr.place.root, Root::Name(_) | Root::Path(..)))
    }

    /// The place after its first `steps`, with no sign.
    pub fn prefix(&self, steps: usize) -> Self {
        Self { steps, signed: false, ..self.clone() }
    }

    /// The pointers that the place is behind.
    pub fn pointers(&self) -> Vec<Self> {
        let is_deref = |&index: &usize| matches!(self.expr.place.steps[index], Step::Deref(_));
        (0..self.steps).filter(is_deref).map(|index| self.prefix(index)).collect()
    }
}
