//! Decodes arithmetic, logic and comparisons.

use ptx_isa::{Kind, Type};

use super::mnemonic::{Mnemonic, format, int};
use super::statement::Statement;
use crate::ops::float::{Approximate, Arithmetic, ArithmeticOp, Class, ClassTest, Function};
use crate::ops::{Carry, Compare, Compute, Half, Int, Integer, IntegerOp, Logic, LogicOp, Number, Select, Verdict};

pub(super) fn decode(statement: &Statement) -> Option<Compute> {
    let (mnemonic, effects) = (&statement.mnemonic, statement.form.effects);
    let ty = *mnemonic.types.first()?;
    match mnemonic.opcode() {
        "set" | "setp" | "selp" | "slct" => comparison(mnemonic),
        opcode if effects.reads_carry || effects.writes_carry => Some(Compute::Carry(Carry {
            ty: int(ty),
            product: half(mnemonic),
            subtracts: opcode.starts_with("sub"),
            continues: effects.reads_carry,
        })),
        _ if format(ty).is_some() => float(statement),
        _ => logic(mnemonic).map(Compute::Logic).or_else(|| integer(mnemonic).map(Compute::Integer)),
    }
}

fn half(mnemonic: &Mnemonic) -> Option<Half> {
    mnemonic.choose(&[("lo", Half::Low), ("hi", Half::High), ("wide", Half::Both)])
}

fn integer(mnemonic: &Mnemonic) -> Option<Integer> {
    let (opcode, whole) = (mnemonic.opcode(), mnemonic.types[0]);
    let ty = match whole.name.split_once('x') {
        Some((element, _)) => int(Type::named(element).filter(|element| element.is_integer())?),
        None if opcode.ends_with("24") => Int { bits: 24, ..int(whole) },
        None => whole.is_integer().then_some(int(whole))?,
    };
    let dot =
        |bits, first| IntegerOp::Dot { a: Int { bits, ..ty }, b: Int { bits: 8, ..int(mnemonic.types[1]) }, first };
    let op = match opcode {
        "add" => IntegerOp::Add,
        "sub" => IntegerOp::Sub,
        "min" => IntegerOp::Min,
        "max" => IntegerOp::Max,
        "mul" | "mul24" => IntegerOp::Mul(half(mnemonic)?),
        "mad" | "mad24" => IntegerOp::Mad(half(mnemonic)?),
        "clmad" => IntegerOp::CarrylessMad(half(mnemonic)?),
        "sad" => IntegerOp::Sad,
        "div" => IntegerOp::Div,
        "rem" => IntegerOp::Rem,
        "abs" => IntegerOp::Abs,
        "neg" => IntegerOp::Neg,
        "dp4a" => dot(8, 0),
        "dp2a" => dot(16, if mnemonic.has("hi") { 2 } else { 0 }),
        _ => return None,
    };
    Some(Integer { op, ty, elements: whole.bits / ty.bits, saturates: mnemonic.has("sat"), relu: mnemonic.has("relu") })
}

fn logic(mnemonic: &Mnemonic) -> Option<Logic> {
    let clamp = mnemonic.has("clamp");
    let op = match mnemonic.opcode() {
        "and" => LogicOp::And,
        "or" => LogicOp::Or,
        "xor" => LogicOp::Xor,
        "not" => LogicOp::Not,
        "cnot" => LogicOp::Cnot,
        "lop3" => LogicOp::Lop3(mnemonic.combine()),
        "shl" => LogicOp::Shl,
        "shr" => LogicOp::Shr,
        "shf" => LogicOp::Shf { left: mnemonic.has("l"), clamp },
        "popc" => LogicOp::Popc,
        "clz" => LogicOp::Clz,
        "brev" => LogicOp::Brev,
        "bfind" => LogicOp::Bfind { from_top: mnemonic.has("shiftamt") },
        "fns" => LogicOp::Fns,
        "bfe" => LogicOp::Bfe,
        "bfi" => LogicOp::Bfi,
        "szext" => LogicOp::Szext { clamp },
        "bmsk" => LogicOp::Bmsk { clamp },
        "prmt" => LogicOp::Prmt(mnemonic.choose(&[
            ("f4e", [0x3210, 0x4321, 0x5432, 0x6543]),
            ("b4e", [0x5670, 0x6701, 0x7012, 0x0123]),
            ("rc8", [0x0000, 0x1111, 0x2222, 0x3333]),
            ("ecl", [0x3210, 0x3211, 0x3222, 0x3333]),
            ("ecr", [0x0000, 0x1110, 0x2210, 0x3210]),
            ("rc16", [0x1010, 0x3232, 0x1010, 0x3232]),
        ])),
        _ => return None,
    };
    Some(Logic { op, ty: int(mnemonic.types[0]) })
}

fn comparison(mnemonic: &Mnemonic) -> Option<Compute> {
    let (result, source) = (mnemonic.types[0], *mnemonic.types.last()?);
    let ty = match format(source) {
        Some(format) => Number::Float { format, ftz: mnemonic.has("ftz") },
        None if source.kind == Kind::Encoded => return None,
        None => Number::Int(int(source)),
    };
    let verdict = match mnemonic.opcode() {
        "setp" => Verdict::Predicates,
        "set" => Verdict::Bits(format(result).map_or(int(result).cut(u64::MAX), |format| format.splat(1.0))),
        opcode => {
            return Some(Compute::Select(Select { bits: result.bits, by_sign_of: (opcode == "slct").then_some(ty) }));
        }
    };
    Some(Compute::Compare(Compare { ty, relation: mnemonic.relation()?, combine: mnemonic.combine(), verdict }))
}

fn float(statement: &Statement) -> Option<Compute> {
    let mnemonic = &statement.mnemonic;
    let (result, modifiers) = (format(mnemonic.types[0])?, mnemonic.modifiers());
    if mnemonic.has("approx") {
        let function = approximation(mnemonic)?;
        return Some(Compute::Approximate(Approximate { function, format: result, ftz: modifiers.ftz }));
    }
    let op = match mnemonic.opcode() {
        "add" => ArithmeticOp::Add,
        "sub" => ArithmeticOp::Sub,
        "mul" => ArithmeticOp::Mul,
        "fma" if mnemonic.has("oob") => ArithmeticOp::FmaInBounds,
        "fma" | "mad" => ArithmeticOp::Fma,
        "div" => ArithmeticOp::Div,
        "rcp" => ArithmeticOp::Rcp,
        "sqrt" => ArithmeticOp::Sqrt,
        "abs" => ArithmeticOp::Abs,
        "neg" => ArithmeticOp::Neg,
        "copysign" => ArithmeticOp::Copysign,
        opcode @ ("min" | "max") => ArithmeticOp::Extremum {
            max: opcode == "max",
            count: statement.inputs.len() as u8,
            keeps_nan: mnemonic.has("NaN"),
            abs: mnemonic.has("abs"),
            xorsign: mnemonic.has("xorsign"),
        },
        "testp" => return Some(Compute::ClassTest(ClassTest(class(mnemonic)?, result.encoding))),
        _ => return None,
    };
    let mut sources = [result.encoding; 3];
    for (source, input) in sources.iter_mut().zip(&statement.inputs) {
        *source = format(input.ty).filter(|source| source.elements == result.elements)?.encoding;
    }
    // A product of halves of two kinds first converts one of them, which has no model.
    let mixes_halves =
        result.encoding.bits() == 16 && sources.iter().any(|source| source.bits() == 16 && *source != result.encoding);
    (!mixes_halves).then_some(Compute::Arithmetic(Arithmetic { op, format: result, sources, modifiers }))
}

fn approximation(mnemonic: &Mnemonic) -> Option<Function> {
    let in_turns = mnemonic.has("2pi");
    Some(match mnemonic.opcode() {
        "div" => Function::Div,
        "rcp" => Function::Rcp,
        "sqrt" => Function::Sqrt,
        "rsqrt" => Function::Rsqrt,
        "sin" => Function::Sin { in_turns },
        "cos" => Function::Cos { in_turns },
        "lg2" => Function::Lg2,
        "ex2" => Function::Ex2,
        "tanh" => Function::Tanh,
        _ => return None,
    })
}

fn class(mnemonic: &Mnemonic) -> Option<Class> {
    mnemonic.choose(&[
        ("finite", Class::Finite),
        ("infinite", Class::Infinite),
        ("number", Class::Number),
        ("notanumber", Class::NotANumber),
        ("normal", Class::Normal),
        ("subnormal", Class::Subnormal),
    ])
}
