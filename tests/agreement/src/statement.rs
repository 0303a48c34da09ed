//! One instruction with its operands, and the ways of writing it out.

use std::fmt::{self, Write};
use std::iter::repeat;

use ptx_isa::{Form, Kind, Operand, Shape, Slot, Source, Type};

/// An operand.
#[derive(Clone, Debug, PartialEq)]
pub enum Arg {
    /// A register, with text before and after it, as in `!p` and `a.b0`.
    Register(&'static str, Type, String),
    /// An immediate, a special register, a label or the sink.
    Text(String),
    Vector(Vec<Arg>),
    Address(Vec<Arg>),
    Pair(Vec<Arg>),
}

const LABEL: &str = "done";

pub fn ty(name: &str) -> Type {
    Type::named(name).expect("it is a type")
}

impl Arg {
    /// A register that holds a value of `ty`.
    pub fn register(ty: Type) -> Self {
        let bits = || Type::of(Kind::Bits, ty.bits.max(8)).expect("every width has a type");
        Self::Register("", if ty.is_declarable() { ty } else { bits() }, String::new())
    }

    pub fn text(text: impl ToString) -> Self {
        Self::Text(text.to_string())
    }

    /// The plainest thing that may stand for `operand`.
    pub fn plain(operand: &Operand) -> Self {
        match &operand.shape {
            Shape::Scalar(slot) | Shape::Vector { slot, bare: true, .. } => Self::value(slot),
            Shape::Vector { slot, leading, len, .. } => Self::vector(leading, slot, *len),
            Shape::Address { space, rest } => {
                let base = Self::register(ty(&format!("b{}", space.address_bits())));
                Self::Address([base].into_iter().chain(rest.iter().map(Self::plain)).collect())
            }
            Shape::Pair(pair) => Self::Pair(pair.iter().map(Self::plain).collect()),
            Shape::Label => Self::text(LABEL),
            Shape::Sink => Self::text("_"),
        }
    }

    pub fn vector(leading: &[Slot], others: &Slot, len: usize) -> Self {
        Self::Vector(leading.iter().chain(repeat(others)).take(len).map(Self::value).collect())
    }

    pub fn value(slot: &Slot) -> Self {
        match (slot.source, &slot.values) {
            (Source::Constant, Some(values)) => Self::text(values.0[0].0),
            (Source::Constant, None) => Self::text(if slot.ty.kind == Kind::Float { "1.0" } else { "1" }),
            _ => Self::register(slot.ty),
        }
    }

    /// Calls `visit` on this operand, and then on each one inside it.
    pub fn walk(&mut self, visit: &mut impl FnMut(&mut Self)) {
        visit(self);
        if let Self::Vector(parts) | Self::Address(parts) | Self::Pair(parts) = self {
            parts.iter_mut().for_each(|part| part.walk(visit));
        }
    }

    fn write(&self, out: &mut String, name: &mut impl FnMut(&mut String, Type)) {
        let (open, separator, close, parts) = match self {
            Self::Register(before, ty, after) => {
                out.push_str(before);
                name(out, *ty);
                return out.push_str(after);
            }
            Self::Text(text) => return out.push_str(text),
            Self::Vector(parts) => ("{", ", ", "}", parts),
            Self::Address(parts) => ("[", ", ", "]", parts),
            Self::Pair(parts) => ("", "|", "", parts),
        };
        out.push_str(open);
        for (index, part) in parts.iter().enumerate() {
            out.push_str(if index == 0 { "" } else { separator });
            part.write(out, name);
        }
        out.push_str(close);
    }
}

/// An instruction. It displays with the type of each register in its place: `neg.s32 <s32>, <s32>`.
#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub mnemonic: String,
    pub args: Vec<Arg>,
}

impl Statement {
    /// `mnemonic` with `args`; or if it names a special register, a `mov` from that into the one argument.
    pub fn new(mnemonic: String, mut args: Vec<Arg>) -> Self {
        if !mnemonic.starts_with('%') {
            return Self { mnemonic, args };
        }
        let mut mov = String::from("mov");
        let value = match &args[0] {
            Arg::Vector(parts) => {
                write!(mov, ".v{}", parts.len()).unwrap();
                &parts[0]
            }
            scalar => scalar,
        };
        if let Arg::Register(_, ty, _) = value {
            write!(mov, ".{ty}").unwrap();
        }
        args.push(Arg::Text(mnemonic));
        Self { mnemonic: mov, args }
    }

    /// `form` under the spelling `mnemonic`, with the plainest operands.
    pub fn plain(mnemonic: String, form: &Form) -> Self {
        Self::new(mnemonic, form.operands.iter().map(Arg::plain).collect())
    }

    fn text(&self, mut name: impl FnMut(&mut String, Type)) -> String {
        let mut out = self.mnemonic.clone();
        for (index, arg) in self.args.iter().enumerate() {
            out.push_str(if index == 0 { " " } else { ", " });
            arg.write(&mut out, &mut name);
        }
        out
    }

    /// The statement over `r0`, `r1` and so on, with any label that it needs; and their types.
    fn numbered(&self) -> (String, Vec<Type>) {
        let mut types = Vec::new();
        let text = self.text(|out, ty| {
            write!(out, "r{}", types.len()).unwrap();
            types.push(ty);
        });
        let has_label = self.args.iter().any(|arg| matches!(arg, Arg::Text(text) if text == LABEL));
        (if has_label { format!("{text}; {LABEL}:") } else { text + ";" }, types)
    }

    /// How many registers it names.
    pub fn registers(&self) -> usize {
        self.numbered().1.len()
    }

    /// Sets the carry flag, if this statement may read it.
    fn prelude(&self) -> &'static str {
        let opcode = self.mnemonic.split('.').next().unwrap_or_default();
        if matches!(opcode, "addc" | "subc" | "madc") { ".reg .u32 sum; add.cc.u32 sum, 1, 1; " } else { "" }
    }

    /// A PTX scope with the statement and its declarations: all that ptxas's front end needs.
    pub fn bare(&self) -> String {
        let (text, types) = self.numbered();
        format!("{{ {}{text} }}", declarations(&types))
    }

    /// A block that loads the registers, runs the statement and stores them, so that it can't be folded or dropped.
    /// It is both PTX and the body of a `ptx!`.
    pub fn with_registers(&self) -> String {
        let (text, types) = self.numbered();
        let (mut loads, mut stores) = (String::new(), String::new());
        for (index, ty) in types.iter().enumerate() {
            if ty.kind == Kind::Predicate {
                write!(loads, "setp.eq.u64 r{index}, memory, {index}; ").unwrap();
                write!(stores, " @r{index} trap;").unwrap();
            } else {
                let place = format!("[memory + {}]", 16 * index);
                write!(loads, "ld.global.b{} r{index}, {place}; ", ty.bits).unwrap();
                // One element is enough to keep a long vector alive.
                if index < 6 {
                    write!(stores, " st.global.b{} {place}, r{index};", ty.bits).unwrap();
                }
            }
        }
        let (declarations, prelude) = (declarations(&types), self.prelude());
        format!("{{ .reg .u64 memory; {declarations}mov.u64 memory, %gridid; {loads}{prelude}{text}{stores} }}")
    }

    /// The body of a `ptx!` in which each register is a Rust variable.
    pub fn with_variables(&self) -> String {
        self.prelude().to_owned() + &self.numbered().0
    }
}

fn declarations(types: &[Type]) -> String {
    let mut out = String::new();
    for (index, ty) in types.iter().enumerate() {
        if index > 0 && types[index - 1] == *ty {
            out.truncate(out.len() - "; ".len());
            write!(out, ", r{index}; ").unwrap();
        } else {
            write!(out, ".reg .{ty} r{index}; ").unwrap();
        }
    }
    out
}

impl fmt::Display for Statement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut short = self.clone();
        let mut shorten = |arg: &mut Arg| match arg {
            Arg::Vector(parts) if parts.len() > 4 && parts[1..].iter().all(|part| *part == parts[1]) => {
                let others = Arg::Text(format!("… {} in all", parts.len()));
                parts.splice(2.., [others]);
            }
            _ => {}
        };
        short.args.iter_mut().for_each(|arg| arg.walk(&mut shorten));
        f.write_str(&short.text(|out, ty| write!(out, "<{ty}>").unwrap()))
    }
}
