//! A line of a listing joined with its form in the table: what a family needs in order to say what it computes.

use ptx_isa::{Form, Gather, Kind, Operand, Role, Shape, Space, Type};

use crate::listing::{Line, Term, Written};

/// An instruction, with its operands flattened into the values that it reads and writes.
pub(crate) struct Instruction {
    /// The table's file that holds it.
    pub family: &'static str,
    /// The opcode and the modifiers.
    pub words: Vec<&'static str>,
    /// The types among the modifiers, in order.
    pub types: Vec<Type>,
    /// What it reads, in order. An address is one value, and the carry flag comes last.
    pub inputs: Vec<Port>,
    /// What it writes, in order. The carry flag comes last.
    pub outputs: Vec<Port>,
}

/// One value that an instruction reads or writes.
#[derive(Clone, Copy)]
pub(crate) struct Port {
    pub ty: Type,
    pub term: Term,
    /// What is added to an address.
    pub offset: Option<Term>,
}

impl Port {
    /// The `b0` of `a.b0`.
    pub fn selector(&self) -> Option<&'static str> {
        if let Term::Register { selector, .. } = self.term { selector } else { None }
    }

    /// Whether it is written as `-a`.
    pub fn is_negated(&self) -> bool {
        matches!(self.term, Term::Register { negated: true, .. })
    }
}

impl Instruction {
    /// Finds the form whose operands have the shapes of the line's. `carry` is the register that holds the flag.
    pub fn new(line: &Line, carry: usize) -> Option<Self> {
        let words: Vec<&str> = line.mnemonic.split('.').gather();
        let types: Vec<Type> = words.iter().filter_map(|word| Type::named(word)).gather();
        for entry in ptx_isa::entries(words[0]) {
            for row in entry.rows() {
                for form in &row.forms(&words) {
                    let (words, types) = (words.clone(), types.clone());
                    let mut instruction = Self { family: entry.file, words, types, inputs: vec![], outputs: vec![] };
                    if instruction.connect(form, &line.operands, carry).is_some() {
                        return Some(instruction);
                    }
                }
            }
        }
        None
    }

    fn connect(&mut self, form: &Form, written: &[Written], carry: usize) -> Option<()> {
        (form.operands.len() == written.len()).then_some(())?;
        for (operand, written) in form.operands.iter().zip(written) {
            self.connect_operand(operand, written)?;
        }
        if form.effects.reads_carry {
            self.add(Role::In, Type::PREDICATE, Term::register(carry));
        }
        if form.effects.writes_carry {
            self.add(Role::Out, Type::PREDICATE, Term::register(carry));
        }
        Some(())
    }

    fn connect_operand(&mut self, operand: &Operand, written: &Written) -> Option<()> {
        let role = operand.role;
        match (&operand.shape, written) {
            (Shape::Scalar(slot) | Shape::Vector { slot, len: 1, .. }, &Written::Scalar(term)) => {
                self.add(role, slot.ty, term);
            }
            (Shape::Vector { slot, len, .. }, Written::Vector(terms)) if terms.len() == *len => {
                terms.iter().for_each(|&term| self.add(role, slot.ty, term));
            }
            (Shape::Vector { slot, len: 4, .. }, Written::Scalar(Term::Special(name))) => {
                for axis in ["x", "y", "z", "w"] {
                    self.add(role, slot.ty, Term::Special(format!("{name}.{axis}").leak()));
                }
            }
            (Shape::Pair(pair), &Written::Pair(first, second)) => {
                self.connect_operand(&pair[0], &Written::Scalar(first))?;
                self.connect_operand(&pair[1], &Written::Scalar(second))?;
            }
            (Shape::Address { space, .. }, &Written::Address { base, offset }) => {
                let ty = Type::of(Kind::Unsigned, space.address_bits())?;
                self.inputs.push(Port { ty, term: base, offset: Some(offset) });
            }
            (Shape::Label, &Written::Scalar(line)) => self.add(Role::In, Type::of(Kind::Unsigned, 32)?, line),
            (Shape::Sink, Written::Scalar(Term::Sink)) => self.add(Role::Out, Type::PREDICATE, Term::Sink),
            _ => return None,
        }
        Some(())
    }

    fn add(&mut self, role: Role, ty: Type, term: Term) {
        let port = Port { ty, term, offset: None };
        if role != Role::Out {
            self.inputs.push(port);
        }
        if role != Role::In {
            self.outputs.push(port);
        }
    }

    pub fn opcode(&self) -> &'static str {
        self.words[0]
    }

    /// Whether the mnemonic has this modifier.
    pub fn has(&self, word: &str) -> bool {
        self.words[1..].contains(&word)
    }

    /// The first modifier that is one of `words`.
    pub fn find(&self, words: &[&str]) -> Option<&'static str> {
        self.words[1..].iter().copied().find(|word| words.contains(word))
    }

    /// The number of elements that `.v2`, `.v4` or `.v8` gives, or 1.
    pub fn vector_len(&self) -> usize {
        self.words.iter().find_map(|word| word.strip_prefix('v')?.parse().ok()).unwrap_or(1)
    }

    /// The state space among the modifiers.
    pub fn space(&self) -> Space {
        self.words.iter().find_map(|word| Space::named(word)).unwrap_or(Space::Generic)
    }
}
