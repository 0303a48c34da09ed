//! Expressions of any type. Each is whole as it stands, so that a method can be called on it.

use super::Writer;
use super::types::{Integer, Type};

impl Writer {
    /// An expression whose operators nest at most about `depth` deep.
    pub(super) fn expression(&mut self, ty: &Type, depth: u32) -> String {
        if depth == 0 {
            return self.leaf(ty);
        }
        let depth = depth - 1;
        match (self.random.u32(..24), ty) {
            (0 | 1, _) => self.leaf(ty),
            (2 | 3, _) => {
                let condition = self.expression(&Type::Bool, depth);
                format!(
                    "(if {condition} {{ {} }} else {{ {} }})",
                    self.expression(ty, depth),
                    self.expression(ty, depth)
                )
            }
            (4, _) if self.one_in(2) => format!("pass({})", self.expression(ty, depth)),
            (5, _) => self.unwrap(ty, depth),
            (_, Type::Bool) => self.condition(depth),
            (_, Type::Integer(integer)) => self.integer(*integer, depth),
            (_, Type::Float(bits)) => self.float(*bits, depth),
            (6..=12, Type::Array(element, length)) => self.scoped(|writer| {
                let source = Type::scalar(&mut writer.random);
                let array = writer.expression(&Type::Array(source.clone().into(), *length), 0);
                format!("{array}.map(|{}| {})", writer.bind(source, false), writer.expression(element, depth + 1))
            }),
            (6..=12, _) => self.leaf(ty),
            _ => self.compose(ty, &mut |writer, part| writer.expression(part, depth.min(1))),
        }
    }

    /// An expression that a static can have.
    pub(super) fn constant(&mut self, ty: &Type) -> String {
        match ty {
            Type::Bool => self.random.bool().to_string(),
            Type::Integer(integer) => integer.literal(&mut self.random),
            Type::Float(_) => {
                let numbers = [
                    "0.0",
                    "-0.0",
                    "1.0",
                    "-1.0",
                    "0.5",
                    "2.0",
                    "3.0",
                    "0.1",
                    "118.0",
                    "-2147483648.0",
                    "1e-40",
                    "1e30",
                ];
                format!("({}_{ty})", self.pick(&numbers))
            }
            _ => self.compose(ty, &mut Self::constant),
        }
    }

    /// An index below `length`.
    pub(super) fn index(&mut self, length: usize) -> String {
        let integers: Vec<_> = self.variables.iter().filter(|it| matches!(it.ty, Type::Integer(_))).collect();
        match self.random.choice(integers).filter(|_| self.random.u32(..3) != 0) {
            Some(variable) => format!("({} as u8 as usize % {length})", variable.name),
            None => format!("{}_usize", self.random.usize(..length)),
        }
    }

    /// A value of a compound type, from its parts.
    fn compose(&mut self, ty: &Type, part: &mut dyn FnMut(&mut Self, &Type) -> String) -> String {
        match ty {
            Type::Array(element, length) if *length > 4 && self.one_in(2) => {
                format!("[{}; {length}]", part(self, element))
            }
            Type::Array(element, length) => {
                format!("[{}]", (0..*length).map(|_| part(self, element) + ", ").collect::<String>())
            }
            Type::Option(inner) if self.one_in(4) => format!("None::<{inner}>"),
            Type::Option(inner) => format!("Some({})", part(self, inner)),
            Type::Struct(declared) => {
                format!("{ty}({})", declared.fields.iter().map(|it| part(self, it) + ", ").collect::<String>())
            }
            Type::Enum(declared) => match self.random.usize(..=declared.fields.len()) {
                index if index < declared.fields.len() => {
                    format!("{ty}::V{index}({})", part(self, &declared.fields[index]))
                }
                _ => format!("{ty}::Empty"),
            },
            _ => part(self, ty),
        }
    }

    /// A variable or a part of one, converted if none has the type.
    fn leaf(&mut self, ty: &Type) -> String {
        let is_number = |ty: &Type| matches!(ty, Type::Integer(_) | Type::Float(_));
        for attempt in 0..12 {
            let Some(variable) = self.random.choice(&self.variables).cloned() else { break };
            let (mut text, mut found) = (variable.name, variable.ty);
            while found != *ty {
                (text, found) = match &found {
                    Type::Array(element, length) => (format!("{text}[{}]", self.index(*length)), (**element).clone()),
                    Type::Struct(declared) => {
                        let index = self.random.usize(..declared.fields.len());
                        (format!("({{ {text}.{index} }})"), declared.fields[index].clone())
                    }
                    _ => break,
                };
            }
            match ty {
                _ if found == *ty => return text,
                _ if attempt < 5 || !is_number(&found) => {}
                Type::Bool => return format!("({text} > 1 as {found})"),
                _ if is_number(ty) => return format!("({text} as {ty})"),
                _ => return self.compose(ty, &mut Self::leaf),
            }
        }
        self.constant(ty)
    }

    /// A `match` on an enum or an `Option`.
    fn unwrap(&mut self, ty: &Type, depth: u32) -> String {
        let arms = |ty: &Type| match ty {
            Type::Option(inner) => vec![("Some".to_owned(), (**inner).clone())],
            Type::Enum(declared) => (0..).map(|index| format!("{ty}::V{index}")).zip(declared.fields.clone()).collect(),
            _ => Vec::new(),
        };
        let choices: Vec<_> =
            self.variables.iter().filter(|variable| !arms(&variable.ty).is_empty()).cloned().collect();
        let Some(variable) = self.random.choice(choices) else { return self.leaf(ty) };
        let arm = |(variant, field): (String, Type)| {
            self.scoped(|writer| {
                format!("{variant}({}) => {}, ", writer.bind(field, false), writer.expression(ty, depth.min(1)))
            })
        };
        let arms: String = arms(&variable.ty).into_iter().map(arm).collect();
        format!("(match {} {{ {arms}_ => {} }})", variable.name, self.leaf(ty))
    }

    fn condition(&mut self, depth: u32) -> String {
        let comparison = self.pick(&["==", "!=", "<", "<=", ">", ">="]);
        let (integer, float) = (Integer::random(&mut self.random), Type::Float(self.pick(&[32, 64])));
        let binary = |writer: &mut Self, ty: &Type, operator: &str| {
            format!("({} {operator} {})", writer.expression(ty, depth), writer.operand(ty, depth))
        };
        match self.random.u32(..10) {
            0 | 1 => {
                let operator = self.pick(&["&&", "||", "^", "&", "=="]);
                binary(self, &Type::Bool, operator)
            }
            2 => {
                let ty = self.any_type();
                binary(self, &ty, "==")
            }
            3 => {
                let bytes = Type::Array(Type::Integer(Integer { bits: 8, ..integer }).into(), self.pick(&[3, 4, 9]));
                binary(self, &bytes, comparison)
            }
            4 => format!(
                "{}.is_{}()",
                self.expression(&float, depth),
                self.pick(&["nan", "finite", "infinite", "normal", "subnormal"])
            ),
            5 => {
                let (ty, operation) = (Type::Integer(integer), self.pick(&["add", "sub", "mul"]));
                format!("{}.overflowing_{operation}({}).1", self.expression(&ty, depth), self.operand(&ty, depth))
            }
            6 => binary(self, &float, comparison),
            _ => binary(self, &Type::Integer(integer), comparison),
        }
    }

    /// A second operand, which is often a constant, as those have optimisations of their own.
    pub(super) fn operand(&mut self, ty: &Type, depth: u32) -> String {
        if self.one_in(3) { self.constant(ty) } else { self.expression(ty, depth) }
    }
}
