//! Statements, and the control flow around them.

use super::types::{Integer, Type};
use super::{Variable, Writer};

impl Writer {
    /// `count` statements, with blocks nested at most `depth` deep.
    pub(super) fn statements(&mut self, count: usize, depth: u32) -> String {
        (0..count).map(|_| self.statement(depth)).collect()
    }

    fn block(&mut self, depth: u32) -> String {
        let count = self.random.usize(1..3);
        self.scoped(|writer| format!("{{\n{}}}", writer.statements(count, depth - 1)))
    }

    fn statement(&mut self, depth: u32) -> String {
        let special = match self.random.u32(..20) {
            0..=3 => self.assignment(),
            4 | 5 if depth > 0 => Some(format!(
                "if {} {} else {}\n",
                self.expression(&Type::Bool, 2),
                self.block(depth),
                self.block(depth)
            )),
            6 | 7 if depth > 0 => Some(self.repetition(depth)),
            8 if depth > 0 => Some(self.switch(depth)),
            9 if self.can_break => {
                Some(format!("if {} {{ {} }}\n", self.expression(&Type::Bool, 1), self.pick(&["break", "continue"])))
            }
            10 | 11 => self.slice_operation(),
            12 => self.call(),
            13 if self.one_in(2) => Some(self.atomic()),
            _ => None,
        };
        special.unwrap_or_else(|| {
            let ty = self.any_type();
            let value = self.expression(&ty, 3);
            self.declare(ty, &value)
        })
    }

    fn declare(&mut self, ty: Type, value: &str) -> String {
        let name = self.bind(ty.clone(), true);
        let record = if self.one_in(2) { self.record(&name) } else { String::new() };
        format!("let mut {name}: {ty} = {value};\n{record}")
    }

    fn mutable(&mut self, is_wanted: impl Fn(&Type) -> bool) -> Option<Variable> {
        let choices: Vec<_> = self.variables.iter().filter(|it| it.is_mutable && is_wanted(&it.ty)).cloned().collect();
        self.random.choice(choices)
    }

    fn assignment(&mut self) -> Option<String> {
        let Variable { name: mut place, mut ty, .. } = self.mutable(|_| true)?;
        let mut indices = String::new();
        while !self.one_in(4) {
            match &ty.clone() {
                Type::Array(element, length) => {
                    let name = format!("i{}", place.len());
                    indices += &format!("let {name} = {}; ", self.index(*length));
                    (place, ty) = (format!("{place}[{name}]"), (**element).clone());
                }
                Type::Struct(declared) => {
                    let index = self.random.usize(..declared.fields.len());
                    (place, ty) = (format!("{place}.{index}"), declared.fields[index].clone());
                }
                _ => break,
            }
        }
        Some(format!("{{ {indices}{place} = {}; }}\n", self.expression(&ty, 3)))
    }

    fn repetition(&mut self, depth: u32) -> String {
        let count =
            if self.one_in(2) { self.random.u32(2..10).to_string() } else { format!("{} as u32", self.index(12)) };
        let order = self.pick(&["", "", ".rev()", ".step_by(3)"]);
        self.scoped(|writer| {
            writer.can_break = true;
            let counter = writer.bind(Type::Integer(Integer::U32), false);
            format!("for {counter} in (0_u32..{count}){order} {}\n", writer.block(depth))
        })
    }

    fn switch(&mut self, depth: u32) -> String {
        let value = self.index(7);
        let arms: String =
            ["0", "1 | 4", "2", "_"].map(|pattern| format!("{pattern} => {}\n", self.block(depth))).concat();
        format!("match {value} {{\n{arms}}}\n")
    }

    fn slice_operation(&mut self) -> Option<String> {
        let Variable { name, ty, .. } = self.mutable(|ty| matches!(ty, Type::Array(..)))?;
        let Type::Array(element, length) = &ty else { return None };
        let (a, b) = (self.index(*length), self.index(*length));
        let operation = match self.random.u32(..7) {
            0 => format!("{name}.swap(a, b)"),
            1 => format!("{name}[a..].reverse()"),
            2 => format!("let value = {}; {name}[..b].fill(value)", self.expression(element, 1)),
            3 => format!(
                "{name}.copy_within(a.min(b)..a.max(b), ({length} - a.abs_diff(b)) % (a + 1) % ({length} - a.abs_diff(b) + 1))"
            ),
            4 => {
                format!("let other = {}; {name}[..a].copy_from_slice(&other[{length} - a..])", self.expression(&ty, 1))
            }
            5 => format!("let mut other = {}; core::mem::swap(&mut {name}[a], &mut other[b])", self.expression(&ty, 1)),
            _ => self.scoped(|writer| {
                let old = writer.bind((**element).clone(), false);
                format!(
                    "for k in 0..{length} {{ let {old} = {name}[k]; {name}[k] = {}; }}",
                    writer.expression(element, 2)
                )
            }),
        };
        Some(format!("{{ let (a, b) = ({a}, {b}); {operation} }}\n"))
    }

    fn call(&mut self) -> Option<String> {
        let function = self.random.choice(self.functions.clone())?;
        let arguments: String = function.parameters.iter().map(|ty| self.expression(ty, 1) + ", ").collect();
        let types: String = function.parameters.iter().map(|ty| format!("{ty}, ")).collect();
        let (name, result, depth) = (&function.name, &function.result, self.index(3));
        let callee = match self.random.u32(..6) {
            0 => format!("core::hint::black_box({name} as fn({types}&mut {result}, u8) -> {result})"),
            1 => format!("core::hint::black_box(&{name} as &dyn Fn({types}&mut {result}, u8) -> {result})"),
            _ => name.clone(),
        };
        let first = self.expression(result, 1);
        let lent = self.bind(result.clone(), true);
        let call = self.declare(result.clone(), &format!("{callee}({arguments}&mut {lent}, {depth} as u8)"));
        Some(format!("let mut {lent}: {result} = {first};\n{call}"))
    }

    /// An atomic on the stack.
    fn atomic(&mut self) -> String {
        let integer = Integer { bits: self.pick(&[8, 16, 32, 64]), is_signed: self.random.bool() };
        let ty = Type::Integer(integer);
        let (first, operand) = (self.expression(&ty, 1), self.expression(&ty, 1));
        let method =
            self.pick(&["swap", "fetch_add", "fetch_sub", "fetch_nand", "fetch_xor", "fetch_max", "fetch_min"]);
        let (reach, ordering) =
            (self.pick(&["", "core::hint::black_box"]), self.pick(&["Relaxed", "AcqRel", "SeqCst"]));
        let value = format!(
            "{{ let cell = Atomic{}::new({first}); [{reach}(&cell).{method}({operand}, {ordering}), cell.load(Acquire)] }}",
            integer.to_string().to_uppercase()
        );
        self.declare(Type::Array(ty.into(), 2), &value)
    }
}
