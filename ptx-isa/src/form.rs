//! What the table says about one spelling of an instruction.

use std::fmt;

use crate::{Kind, Space, Targets, Type, Version};

/// A mnemonic with one list of operands. Optional operands give a mnemonic several forms.
#[derive(Clone, Debug, PartialEq)]
pub struct Form {
    /// The opcode and its modifiers, joined by dots in the table's order.
    pub mnemonic: String,
    /// The operands, in order.
    pub operands: Vec<Operand>,
    /// Whether `.unified` may follow the brackets of its address.
    pub takes_unified: bool,
    /// What the instruction does beyond reading and writing its operands.
    pub effects: Effects,
    /// The targets that have it.
    pub targets: Targets,
    /// The first PTX version that has it. The target may need a later one.
    pub version: Version,
}

impl Form {
    /// This form with `.unified` after its address, which needs a later target and version, if it takes that.
    pub fn unified(&self) -> Option<Self> {
        let hopper = Targets::implying(&["sm_90".parse().ok()?]);
        let (targets, version) = (self.targets.and(hopper), self.version.max(Version::new(8, 0)));
        self.takes_unified.then(|| Self { targets, version, ..self.clone() })
    }
}

/// What an instruction does beyond reading and writing its operands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    /// It can't cause undefined behaviour.
    pub safe: bool,
    /// Other threads take part, so control flow around it must not change.
    pub convergent: bool,
    /// It must run as often as it is written, and in order.
    pub volatile: bool,
    /// It reads memory.
    pub reads_memory: bool,
    /// It writes memory, or orders accesses to it.
    pub writes_memory: bool,
    /// It reads the carry flag.
    pub reads_carry: bool,
    /// It sets the carry flag.
    pub writes_carry: bool,
    /// The thread doesn't go on to the next instruction.
    pub stops: bool,
    /// It reads or moves the stack pointer.
    pub uses_stack: bool,
}

/// Whether an operand is read or written. For an address, this is said of the memory behind it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Read.
    In,
    /// Written.
    Out,
    /// Both.
    InOut,
}

/// One operand of a form.
#[derive(Clone, Debug, PartialEq)]
pub struct Operand {
    /// The manual's name for it.
    pub name: &'static str,
    /// Whether it is read or written.
    pub role: Role,
    /// What may be written there.
    pub shape: Shape,
}

/// The syntax of an operand.
#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    /// One value.
    Scalar(Slot),
    /// `{a, b}`.
    Vector {
        /// What each element after the `leading` ones may be.
        slot: Slot,
        /// What the first elements may be, where they differ: the layer before a texture's coordinates.
        leading: Vec<Slot>,
        /// How many elements there are.
        len: usize,
        /// Whether this is a single value, with or without braces.
        bare: bool,
    },
    /// `[p + 4]` or `[map, {x, y}]`.
    Address {
        /// What it points into.
        space: Space,
        /// The operands that follow the address inside the brackets.
        rest: Vec<Operand>,
    },
    /// `d|p`.
    Pair(Box<[Operand; 2]>),
    /// A branch target.
    Label,
    /// `_`, and nothing else.
    Sink,
}

/// Where a value may come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Source {
    /// A register, or an immediate if the type has literals.
    #[default]
    Any,
    /// A register.
    Register,
    /// An immediate.
    Constant,
}

/// What may stand for one value.
#[derive(Clone, Debug, PartialEq)]
pub struct Slot {
    /// Its type.
    pub ty: Type,
    /// Whether it is a register or an immediate.
    pub source: Source,
    /// The legal immediates, where they are fewer than the type's.
    pub values: Option<Values>,
    /// `_` may stand here.
    pub sink: bool,
    /// A register wider than the type may stand here.
    pub wider: bool,
    /// A declared register of any kind may stand here, if its width is right.
    pub loose: bool,
    /// No float may stand here, though the type is untyped bits.
    pub integral: bool,
    /// In a vector, `0` may stand here though other literals may not, as long as some element is a register.
    pub padded: bool,
    /// A special register may stand here.
    pub special: bool,
    /// A `-` may precede the register.
    pub negatable: bool,
    /// The selectors, such as `b0`, that may follow the register.
    pub selectors: Vec<String>,
}

impl Slot {
    /// A slot for a register or an immediate of `ty`.
    pub fn new(ty: Type) -> Self {
        Self {
            ty,
            source: Source::Any,
            values: None,
            sink: false,
            wider: false,
            loose: false,
            integral: false,
            padded: false,
            special: false,
            negatable: false,
            selectors: Vec::new(),
        }
    }

    /// Whether a register declared as `register` may stand here, by PTX's own rules.
    pub fn takes_register(&self, register: Type) -> bool {
        let untyped =
            (self.ty.kind == Kind::Bits && (!self.integral || register.is_integer())) || register.kind == Kind::Bits;
        let alike = untyped || (self.ty.is_integer() && register.is_integer());
        if register.bits == self.ty.bits {
            alike || self.loose || register == self.ty
        } else {
            // ptxas crashes on some 128-bit registers in narrower slots.
            self.wider && (self.ty.bits..=64).contains(&register.bits) && alike
        }
    }

    /// The integers that may stand here. A type takes both its signed and its unsigned range.
    pub fn integers(&self) -> Option<Values> {
        let whole = match self.ty.kind {
            Kind::Float | Kind::Encoded => None,
            Kind::Predicate => Some((-1, 1)),
            Kind::Bits | Kind::Unsigned | Kind::Signed => {
                // PTX's literals have 64 bits.
                let bits = self.ty.bits.min(64);
                Some((-(1 << (bits - 1)), (1 << bits) - 1))
            }
        };
        self.values.clone().or(whole.map(|(first, last)| Values(vec![(first, last, 1)])))
    }
}

/// A set of integers, as runs of `(first, last, step)`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Values(pub Vec<(i128, i128, i128)>);

impl Values {
    /// Whether `value` is a member.
    pub fn contains(&self, value: i128) -> bool {
        self.0.iter().any(|&(first, last, step)| (first..=last).contains(&value) && (value - first) % step == 0)
    }
}

/// Reads as in "must be 4, 8 or 16".
impl fmt::Display for Values {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let run = |&(first, last, step): &(i128, i128, i128)| match step {
            _ if first == last => first.to_string(),
            1 => format!("from {first} to {last}"),
            _ => format!("from {first} to {last} in steps of {step}"),
        };
        f.write_str(&crate::one_of(self.0.iter().map(run)))
    }
}

impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.name;
        match &self.shape {
            Shape::Scalar(slot) | Shape::Vector { slot, bare: true, .. } => write!(f, "{name}: {}", slot.ty),
            Shape::Vector { slot, leading, len, .. } => {
                write!(f, "{{{name}: ")?;
                leading.iter().try_for_each(|element| write!(f, "{}, ", element.ty))?;
                write!(f, "{} × {}}}", len - leading.len(), slot.ty)
            }
            Shape::Address { rest, .. } => {
                write!(f, "[{name}")?;
                rest.iter().try_for_each(|operand| write!(f, ", {operand}"))?;
                f.write_str("]")
            }
            Shape::Pair(pair) => write!(f, "{} | {}", pair[0], pair[1]),
            Shape::Label => write!(f, "{name}: label"),
            Shape::Sink => f.write_str("_"),
        }
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.mnemonic)?;
        let mut operands = self.operands.iter().enumerate();
        operands.try_for_each(|(index, operand)| write!(f, "{} {operand}", if index == 0 { "" } else { "," }))
    }
}
