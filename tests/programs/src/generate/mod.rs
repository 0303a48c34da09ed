//! Writing a program. No program can panic, and none depends on anything that Rust leaves open.

mod expressions;
mod numbers;
mod statements;
mod types;

use std::rc::Rc;

use fastrand::Rng;

use self::types::{Declared, Type, pick};

/// The words that each thread reads.
pub const INPUTS: usize = 8;
/// The words that each thread writes, which must be zero at first.
pub const SLOTS: usize = 32;

/// The module `program{seed}`, whose `run` takes the inputs and the slots.
pub fn program(seed: u64) -> String {
    let mut writer = Writer { random: Rng::with_seed(seed), ..Writer::default() };
    let mut items = String::new();
    for index in 0..3 {
        items += &writer.declare_type(index);
    }
    for index in 0..2 {
        items += &writer.declare_static(index);
    }
    for index in 0..2 {
        items += &writer.declare_function(index);
    }
    let body = writer.main_body();
    format!(
        "pub mod program{seed} {{\nuse super::*;\n{items}pub fn run(inputs: &Inputs, out: &mut Out) {{\n{body}}}\n}}\n"
    )
}

#[derive(Default)]
struct Writer {
    random: Rng,
    compound_types: Vec<Type>,
    functions: Vec<Function>,
    /// What is in scope, the statics included.
    variables: Vec<Variable>,
    /// How many variables have been named, and how many values recorded.
    names: usize,
    records: usize,
    /// Whether the code is in a loop, and whether it has the slots.
    can_break: bool,
    can_record: bool,
}

#[derive(Clone)]
struct Variable {
    /// A place expression.
    name: String,
    ty: Type,
    is_mutable: bool,
}

#[derive(Clone)]
struct Function {
    name: String,
    /// Beside these it takes a `&mut` to a value of its result's type, and a depth of recursion.
    parameters: Vec<Type>,
    result: Type,
}

impl Writer {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        pick(&mut self.random, choices)
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.random.u32(..count) == 0
    }

    fn any_type(&mut self) -> Type {
        match self.random.u32(..10) {
            0 | 1 if !self.compound_types.is_empty() => pick(&mut self.random, &self.compound_types),
            2 => Type::Array(Type::scalar(&mut self.random).into(), self.pick(&[1, 2, 3, 4, 4, 5, 8, 13])),
            3 if self.one_in(2) => Type::Option(Type::scalar(&mut self.random).into()),
            _ => Type::scalar(&mut self.random),
        }
    }

    fn bind(&mut self, ty: Type, is_mutable: bool) -> String {
        self.names += 1;
        self.variables.push(Variable { name: format!("v{}", self.names), ty, is_mutable });
        format!("v{}", self.names)
    }

    fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (self.variables.len(), self.can_break);
        let written = write(self);
        self.variables.truncate(outer.0);
        self.can_break = outer.1;
        written
    }

    fn record(&mut self, value: &str) -> String {
        self.records += usize::from(self.can_record);
        if self.can_record { format!("record(out, {}, {value});\n", (self.records - 1) % SLOTS) } else { String::new() }
    }

    fn declare_type(&mut self, index: usize) -> String {
        let fields = (0..self.random.usize(1..5)).map(|_| self.any_type()).collect();
        let declared = Rc::new(Declared { name: format!("T{index}"), fields });
        let ty = if self.one_in(3) { Type::Enum(declared) } else { Type::Struct(declared) };
        self.compound_types.push(ty.clone());
        ty.declaration(&mut self.random)
    }

    fn declare_static(&mut self, index: usize) -> String {
        let ty = Type::Array(self.any_type().into(), self.random.usize(1..5));
        let value = self.constant(&ty);
        let (name, declaration) = match self.one_in(3) {
            true => (format!("(*S{index}.1)"), format!("static S{index}: (u8, &{ty}) = (1, &{value});\n")),
            false => (format!("S{index}"), format!("static S{index}: {ty} = {value};\n")),
        };
        self.variables.push(Variable { name, ty, is_mutable: false });
        declaration
    }

    fn declare_function(&mut self, index: usize) -> String {
        let parameters: Vec<_> = (0..self.random.usize(1..4)).map(|_| self.any_type()).collect();
        let function = Function { name: format!("f{index}"), parameters, result: self.any_type() };
        let Function { name, parameters, result } = &function;
        let text = self.scoped(|writer| {
            writer.variables.push(Variable { name: "(*lent)".into(), ty: result.clone(), is_mutable: true });
            let names: Vec<_> = parameters.iter().map(|ty| writer.bind(ty.clone(), true)).collect();
            let list: String = names.iter().zip(parameters).map(|(name, ty)| format!("mut {name}: {ty}, ")).collect();
            let mut body = writer.statements(3, 1);
            if writer.one_in(6) {
                body += &format!("if depth > 0 {{ *lent = {name}({}, lent, depth - 1); }}\n", names.join(", "));
            }
            let (inline, value) =
                (writer.pick(&["#[inline(never)]", "#[inline(never)]", ""]), writer.expression(result, 2));
            format!("{inline} fn {name}({list}lent: &mut {result}, depth: u8) -> {result} {{\n{body}{value}\n}}\n")
        });
        self.functions.push(function);
        text
    }

    fn main_body(&mut self) -> String {
        let mut body = String::new();
        for index in 0..INPUTS {
            let ty = Type::scalar(&mut self.random);
            let value = match &ty {
                Type::Bool => format!("inputs[{index}] & 1 == 0"),
                Type::Float(bits) => format!("{ty}::from_bits(inputs[{index}] as u{bits})"),
                _ => format!("((inputs[{}] as u128) << 64 | inputs[{index}] as u128) as {ty}", (index + 1) % INPUTS),
            };
            body += &format!("let mut {} = {value};\n", self.bind(ty, true));
        }
        self.can_record = true;
        body += &self.statements(16, 2);
        let results: Vec<_> = self.variables.iter().filter(|variable| variable.is_mutable).cloned().collect();
        results.iter().fold(body, |body, variable| body + &self.record(&variable.name))
    }
}
