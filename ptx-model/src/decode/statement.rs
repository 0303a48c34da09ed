//! An instruction joined with its form in the table.

use ptx_isa::{Form, Kind, Operand, Role, Shape, Type};

use super::argument::{Argument, Value};
use super::mnemonic::Mnemonic;

/// An instruction, with its operands flattened into the values that it reads and writes.
#[derive(Debug)]
pub struct Statement<'a> {
    /// The form that its operands fit.
    pub form: &'a Form,
    /// That form's mnemonic.
    pub mnemonic: Mnemonic<'a>,
    /// What it reads, in order. An address is one value, which its coordinates follow. The carry flag comes last.
    pub inputs: Vec<Slot<'a>>,
    /// What it writes, in order. The carry flag comes last.
    pub outputs: Vec<Slot<'a>>,
}

/// Up to 64 bits that an instruction reads or writes.
#[derive(Clone, Copy, Debug)]
pub struct Slot<'a> {
    /// The table's name for the operand.
    pub name: &'static str,
    /// The operand's type. One of 128 bits takes two slots.
    pub ty: Type,
    /// What is written there.
    pub value: Value<'a>,
    /// Which word of the value is meant: the upper half of 128 bits, or a component of a special register's vector.
    pub word: usize,
    /// What is added to an address.
    pub offset: Option<Value<'a>>,
}

impl<'a> Statement<'a> {
    /// Takes the first of `forms` whose operands have the shapes of `arguments`. The register `carry` holds the flag.
    pub fn new(forms: &'a [Form], arguments: &[Argument<'a>], carry: usize) -> Option<Self> {
        forms.iter().filter(|form| form.operands.len() == arguments.len()).find_map(|form| {
            let mut statement = Self { form, mnemonic: Mnemonic::new(&form.mnemonic), inputs: vec![], outputs: vec![] };
            for (operand, argument) in form.operands.iter().zip(arguments) {
                statement.connect(operand, argument)?;
            }
            let flag =
                Slot { name: "carry", ty: Type::PREDICATE, value: Value::register(carry), word: 0, offset: None };
            statement.inputs.extend(form.effects.reads_carry.then_some(flag));
            statement.outputs.extend(form.effects.writes_carry.then_some(flag));
            Some(statement)
        })
    }

    /// Where the operand that the table calls `name` starts among the inputs.
    pub fn input(&self, name: &str) -> Option<usize> {
        self.inputs.iter().position(|slot| slot.name == name)
    }

    fn connect(&mut self, operand: &Operand, argument: &Argument<'a>) -> Option<()> {
        let slot = |ty, value| Slot { name: operand.name, ty, value, word: 0, offset: None };
        match (&operand.shape, argument) {
            (Shape::Scalar(table) | Shape::Vector { slot: table, len: 1, .. }, &Argument::Scalar(value)) => {
                self.add(operand.role, slot(table.ty, value));
            }
            (Shape::Vector { slot: table, len, .. }, Argument::Vector(values)) if values.len() == *len => {
                values.iter().for_each(|&value| self.add(operand.role, slot(table.ty, value)));
            }
            (Shape::Vector { slot: table, len: 4, .. }, &Argument::Scalar(value @ Value::Special(_))) => {
                (0..4).for_each(|word| self.add(operand.role, Slot { word, ..slot(table.ty, value) }));
            }
            (Shape::Pair(pair), &Argument::Pair(first, second)) => {
                self.connect(&pair[0], &Argument::Scalar(first))?;
                self.connect(&pair[1], &Argument::Scalar(second))?;
            }
            (Shape::Address { space, rest }, Argument::Address { base, offset, coordinates }) => {
                let ty = Type::of(Kind::Unsigned, space.address_bits())?;
                self.inputs.push(Slot { offset: Some(*offset), ..slot(ty, *base) });
                match rest.last() {
                    Some(last) => self.connect(last, &Argument::Vector(coordinates.clone()))?,
                    None => coordinates.is_empty().then_some(())?,
                }
            }
            (Shape::Label, &Argument::Scalar(place)) => self.inputs.push(slot(Type::of(Kind::Unsigned, 32)?, place)),
            (Shape::Sink, Argument::Scalar(Value::Sink)) => self.outputs.push(slot(Type::PREDICATE, Value::Sink)),
            _ => return None,
        }
        Some(())
    }

    fn add(&mut self, role: Role, slot: Slot<'a>) {
        for half in 0..slot.ty.bits.div_ceil(64) as usize {
            let slot = Slot { word: slot.word + half, ..slot };
            self.inputs.extend((role != Role::Out).then_some(slot));
            self.outputs.extend((role != Role::In).then_some(slot));
        }
    }
}
