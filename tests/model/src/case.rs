//! Turns a form into programs that try it, written as the model's listings.

use ptx_isa::{Form, Kind, Operand, Role, Shape, Slot, Source, Space, Type};

use crate::random::Random;
use crate::tolerance;

/// How many sets of selectors, negations and constants are drawn for a form that has any.
const DRAWS: usize = 4;

/// Special registers whose values depend on nothing but the launch.
const REPEATABLE: [&str; 8] =
    ["%tid", "%ntid", "%ctaid", "%nctaid", "%lane", "%cluster", "%nclusterid", "%is_explicit_cluster"];

/// A value for each input, or for each output, of a case.
pub type Row = Vec<u128>;

/// A register that is filled before a case runs, or read after.
#[derive(Clone, Copy, Debug)]
pub struct Column {
    /// Its number.
    pub register: usize,
    /// What the instruction takes it for.
    pub ty: Type,
    /// Its width, which may exceed the type's.
    pub bits: u32,
    pub(crate) content: Content,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Content {
    Value,
    /// Memory, as elements of the type.
    Cell,
    /// The lanes that take part in a collective.
    Mask,
}

/// Sixteen bytes of memory that a thread has to itself.
#[derive(Clone, Copy)]
pub(crate) struct Cell {
    /// Where they are.
    pub space: Space,
    /// The register that starts with their address in that space.
    pub address: usize,
}

/// One instruction, with the lines around it that pass the carry flag and memory through registers.
#[derive(Clone, Default)]
pub struct Case {
    /// The form's mnemonic.
    pub mnemonic: String,
    /// What it reads.
    pub inputs: Vec<Column>,
    /// What it writes.
    pub outputs: Vec<Column>,
    pub(crate) lines: Vec<String>,
    /// The width of each register.
    pub(crate) registers: Vec<u32>,
    pub(crate) cell: Option<Cell>,
    /// Whether a row's results depend on which thread runs it.
    pub needs_launch: bool,
}

impl Case {
    /// The cases that try a form. There are none if it gives nothing that could be compared.
    pub fn all(form: &Form) -> Vec<Self> {
        if form.mnemonic.starts_with('%') {
            return Self::special_register(form).into_iter().collect();
        }
        // A thread can't put its input into constant or parameter memory, and addresses differ between the two sides.
        let is_unfillable = |word| matches!(Space::named(word), Some(Space::Const | Space::Param));
        let is_about_addresses = matches!(opcode(form), "cvta" | "isspacep" | "fence");
        if form.mnemonic.split('.').any(is_unfillable) || is_about_addresses {
            return Vec::new();
        }
        let plain = Builder::build(form, Variant::Plain);
        if plain.case.outputs.is_empty() {
            return Vec::new();
        }
        let others = plain.variants.iter().map(|&variant| Builder::build(form, variant).case);
        let mut cases = vec![plain.case.clone()];
        for case in others {
            if cases.iter().all(|known| known.name() != case.name()) {
                cases.push(case);
            }
        }
        cases
    }

    fn special_register(form: &Form) -> Option<Self> {
        REPEATABLE.iter().find(|prefix| form.mnemonic.starts_with(**prefix))?;
        let mut builder = Builder::new(form, Variant::Plain);
        let result = builder.operand(&form.operands[0]);
        let (ty, len) = (builder.case.outputs[0].ty, builder.case.outputs.len());
        let vector = if len > 1 { format!(".v{len}") } else { String::new() };
        let lines = vec![format!("mov{vector}.{ty} {result}, {}", form.mnemonic)];
        Some(Self { lines, needs_launch: true, ..builder.case })
    }

    /// Its lines and the widths of its registers, which tell it from the family's other cases.
    pub fn name(&self) -> String {
        format!("{} {:?}", self.lines.join("; "), self.registers)
    }

    /// Whether it changes its cell.
    pub fn writes_memory(&self) -> bool {
        self.outputs.iter().any(|column| column.content == Content::Cell)
    }

    /// Whether the model must give the hardware's very bits.
    pub fn is_exact(&self) -> bool {
        tolerance::is_exact(&self.mnemonic)
    }

    /// Whether the model's outputs are right, given the hardware's.
    pub fn agrees(&self, inputs: &[u128], model: &[u128], hardware: &[u128]) -> bool {
        model == hardware
            || self.canonical(model) == self.canonical(hardware)
            || !self.is_exact() && tolerance::allows(&self.mnemonic, inputs[0], model[0], hardware[0])
    }

    /// Outputs without the payloads of the f64 NaNs that arithmetic gave.
    pub(crate) fn canonical(&self, outputs: &[u128]) -> Row {
        let copies = ["mov.", "ld", "st.", "selp.", "slct."].iter().any(|name| self.mnemonic.starts_with(name));
        let half = |bits: u64| u128::from(if f64::from_bits(bits).is_nan() { u64::MAX } else { bits });
        let canonical = |(column, &value): (&Column, &u128)| match column.ty.name {
            "f64" if !copies => half((value >> 64) as u64) << 64 | half(value as u64),
            _ => value,
        };
        self.outputs.iter().zip(outputs).map(canonical).collect()
    }
}

fn opcode(form: &Form) -> &str {
    form.mnemonic.split('.').next().unwrap_or_default()
}

/// A way to write a form's operands.
#[derive(Clone, Copy, PartialEq)]
enum Variant {
    Plain,
    /// With registers wider than the type.
    Wider,
    /// With drawn selectors, negations and constants.
    Drawn(usize),
    /// With a generic address that points into shared memory.
    ThroughGeneric,
    /// Under a predicate.
    Guarded,
}

struct Builder<'a> {
    form: &'a Form,
    variant: Variant,
    random: Random,
    case: Case,
    after: Vec<String>,
    /// The other variants that the form turns out to have.
    variants: Vec<Variant>,
}

impl<'a> Builder<'a> {
    fn new(form: &'a Form, variant: Variant) -> Self {
        let draw = if let Variant::Drawn(draw) = variant { draw } else { DRAWS };
        let random = Random::named(&form.mnemonic).absorb(form.operands.len() as u64).absorb(draw as u64);
        let case = Case { mnemonic: form.mnemonic.clone(), needs_launch: form.effects.convergent, ..Case::default() };
        Self { form, variant, random, case, after: Vec::new(), variants: Vec::new() }
    }

    fn build(form: &'a Form, variant: Variant) -> Self {
        let mut builder = Self::new(form, variant);
        let operands: Vec<String> = form.operands.iter().map(|operand| builder.operand(operand)).collect();
        let mut line = format!("{} {}", form.mnemonic, operands.join(", "));
        if form.effects.reads_carry {
            let (flag, word) = (builder.column(Role::In, Type::PREDICATE, 1, Content::Value), builder.register(32));
            builder.case.lines.push(format!("selp.u32 r{word}, 1, 0, r{flag}"));
            builder.case.lines.push(format!("add.cc.u32 r{word}, r{word}, -1"));
        }
        if form.effects.writes_carry {
            let flag = builder.column(Role::Out, Type::named("u32").expect("a type"), 32, Content::Value);
            builder.after.push(format!("addc.u32 r{flag}, 0, 0"));
        }
        if opcode(form) == "activemask" && builder.offer(Variant::Guarded) {
            builder.case.lines.push("mov.b32 r0, 0".into());
            line = format!("@r{} {line}", builder.column(Role::In, Type::PREDICATE, 1, Content::Value));
        }
        builder.case.lines.push(line);
        builder.case.lines.append(&mut builder.after);
        builder
    }

    /// Notes that the form has this variant, and says whether it is the one being built.
    fn offer(&mut self, variant: Variant) -> bool {
        if !self.variants.contains(&variant) {
            self.variants.push(variant);
        }
        self.variant == variant
    }

    fn offer_draws(&mut self) -> bool {
        (0..DRAWS).filter(|&draw| self.offer(Variant::Drawn(draw))).count() > 0
    }

    fn register(&mut self, bits: u32) -> usize {
        self.case.registers.push(bits);
        self.case.registers.len() - 1
    }

    fn column(&mut self, role: Role, ty: Type, bits: u32, content: Content) -> usize {
        let column = Column { register: self.register(bits), ty, bits, content };
        if role != Role::Out {
            self.case.inputs.push(column);
        }
        if role != Role::In {
            self.case.outputs.push(column);
        }
        column.register
    }

    fn operand(&mut self, operand: &Operand) -> String {
        match &operand.shape {
            Shape::Scalar(slot) | Shape::Vector { slot, bare: true, .. } => self.value(operand, slot),
            Shape::Vector { slot, len, .. } => {
                format!("{{{}}}", (0..*len).map(|_| self.value(operand, slot)).collect::<Vec<_>>().join(" "))
            }
            Shape::Pair(pair) => format!("{}|{}", self.operand(&pair[0]), self.operand(&pair[1])),
            Shape::Address { space, .. } => self.address(operand.role, *space),
            Shape::Label => "0".into(),
            Shape::Sink => "_".into(),
        }
    }

    fn value(&mut self, operand: &Operand, slot: &Slot) -> String {
        let collective = self.form.effects.convergent;
        match operand.name {
            "id" if collective => return self.random.below(16).to_string(),
            // Which warps meet at a smaller count is a race.
            "threads" if collective => return crate::THREADS.to_string(),
            // A shuffle may read any lane.
            "mask" if opcode(self.form) == "shfl" => return "-1".into(),
            "mask" if collective => return format!("r{}", self.column(Role::In, slot.ty, 32, Content::Mask)),
            // A random policy would be an invalid one.
            "policy" if operand.role == Role::In => {
                let policy = self.register(64);
                self.case.lines.push(format!("createpolicy.fractional.L2::evict_last.b64 r{policy}"));
                return format!("r{policy}");
            }
            _ => {}
        }
        if let (Source::Constant, Some(values)) = (slot.source, slot.integers()) {
            self.offer_draws();
            let &(first, last, step) = self.random.pick(&values.0);
            return (first + step * i128::from(self.random.below(((last - first) / step + 1) as u32))).to_string();
        }
        let widens = slot.wider && slot.ty.bits < 64 && (slot.ty.is_integer() || slot.ty.kind == Kind::Bits);
        let bits = if widens && self.offer(Variant::Wider) { (2 * slot.ty.bits).max(32) } else { slot.ty.bits };
        let mut text = format!("r{}", self.column(operand.role, slot.ty, bits, Content::Value));
        if !slot.selectors.is_empty() {
            // A scalar result that is merged into `c` must say where.
            let is_required = operand.role == Role::Out && !opcode(self.form).ends_with(['2', '4']);
            if self.offer_draws() && self.random.below(4) != 0 || is_required {
                text = format!("{text}.{}", self.random.pick(&slot.selectors));
            }
        }
        if slot.negatable && self.offer_draws() && self.random.below(2) == 0 {
            text.insert(0, '-');
        }
        text
    }

    /// Gives the access the last bytes of a cell, and all of the cell to the comparison.
    fn address(&mut self, role: Role, space: Space) -> String {
        let words: Vec<&str> = self.form.mnemonic.split('.').collect();
        let Some(ty) = words.iter().find_map(|word| Type::named(word)) else { return String::new() };
        let len = words.iter().find_map(|word| word.strip_prefix('v')?.parse().ok()).unwrap_or(1);
        let global_only = self.form.mnemonic.contains("::")
            || words.iter().any(|&word| word == "ldu" || word == "mmio")
            || role == Role::InOut && len > 1;
        let place = match space {
            Space::Generic if !global_only && self.offer(Variant::ThroughGeneric) => Space::Shared,
            Space::Generic => Space::Global,
            space => space,
        };
        let (cell, before) = (self.register(64), self.column(Role::In, ty, 128, Content::Cell));
        self.case.cell = Some(Cell { space: place, address: cell });
        // Volatile, so that ptxas can't answer for the hardware.
        let how = if place == Space::Local { "local".into() } else { format!("volatile.{place}") };
        if place != Space::Global {
            self.case.lines.push(format!("st.{how}.b128 [r{cell}+0], r{before}"));
        }
        if role != Role::In {
            let after = self.column(Role::Out, ty, 128, Content::Cell);
            self.after.push(format!("ld.{how}.b128 r{after}, [r{cell}+0]"));
        }
        let mut address = cell;
        if self.variant == Variant::ThroughGeneric {
            address = self.register(64);
            self.case.lines.push(format!("cvta.shared.u64 r{address}, r{cell}"));
        }
        format!("[r{address}+{}]", 16 - len * ty.bits / 8)
    }
}
