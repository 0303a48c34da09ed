//! A block as the text of an `asm!`.

use std::fmt::Write;

use itertools::Itertools;
use ptx_isa::{Kind, Role, marker};

use super::decorate;
use crate::block::{Access, Argument, Block, Instruction, Value};

/// A register operand of the `asm!`.
pub(super) struct Carrier {
    /// The index of the Rust operand, and of the element if it is an array.
    pub operand: usize,
    pub element: Option<usize>,
    /// Which bits of the element it carries.
    pub bits: u32,
    pub shift: u32,
}

/// The operands that the template names `{0}`, `{1}` and so on. The constants follow them.
pub(super) fn carriers(block: &Block) -> Vec<Carrier> {
    let mut carriers = Vec::new();
    for (index, operand) in block.operands.iter().enumerate() {
        let parts: &[(u32, u32)] = match block.registers[operand.register].bits {
            1 => &[(32, 0)],
            128 => &[(64, 0), (64, 64)],
            bits => &[(bits, 0)],
        };
        for element in super::frame::elements(operand) {
            carriers.extend(parts.iter().map(|&(bits, shift)| Carrier { operand: index, element, bits, shift }));
        }
    }
    carriers
}

/// The template, in `asm!`'s format syntax. `with_predicates` says what the operands that may be predicates are.
pub(super) fn text(block: &Block, with_predicates: bool) -> String {
    // No instruction has angle brackets, so they can stand for the braces of a placeholder while the rest are escaped.
    let ptx = write(block, with_predicates, &|index| format!("<{index}>"));
    ptx.replace('{', "{{").replace('}', "}}").replace('<', "{").replace('>', "}")
}

/// The block as PTX, in which `placeholder` spells each operand of the `asm!`.
fn write(block: &Block, with_predicates: bool, placeholder: &dyn Fn(usize) -> String) -> String {
    let [declarations, body, after] = Default::default();
    let names = vec![String::new(); block.registers.len()];
    let mut writer = Writer { block, placeholder, names, carriers: 0, declarations, body, temporaries: 0, after };
    let epilogue = writer.name_registers(with_predicates);
    let mut labels_before = vec![String::new(); block.instructions.len() + 1];
    for (label, &index) in block.labels.iter().enumerate() {
        let _ = writeln!(labels_before[index], "%ptx_label{label}:");
    }
    for (index, labels) in labels_before.iter().enumerate() {
        writer.body += labels;
        if let Some(instruction) = block.instructions.get(index) {
            writer.instruction(instruction);
        }
    }
    let newest = block.newest.as_ref().max(block.newest_with_predicates.as_ref().filter(|_| with_predicates));
    let unchecked = block.instructions.iter().find(|instruction| instruction.unchecked);
    let unchecked = unchecked.map(|first| format!("{} {}", marker::NEWEST_VERSION, first.mnemonic));
    let needs = unchecked.into_iter().chain(newest.map(|(version, mnemonic)| format!("{version} {mnemonic}")));
    let version = needs.map(|need| format!("{}{need}\n", marker::NEEDS_VERSION)).join("");
    let Writer { declarations, body, .. } = writer;
    // The scope keeps our names apart when the block is inlined twice.
    let has_names = !declarations.is_empty() || !block.labels.is_empty();
    let text = if has_names { format!("{version}{{\n{declarations}{body}{epilogue}}}") } else { version + &body };
    text.trim_end().split('\n').join("\n\t")
}

impl Block {
    /// The PTX that the block lowers to, as one `{ … }` statement that can stand in a kernel's body.
    ///
    /// The `asm!` operands are the registers `%arg0`, `%arg1` and so on, which it declares. Each Rust constant takes
    /// a value that is legal for it.
    pub fn to_ptx(&self) -> String {
        let carriers = carriers(self);
        let declare = |(index, carrier): (usize, &Carrier)| format!(".reg .b{} %arg{index};\n\t", carrier.bits);
        let placeholder = |index: usize| match index.checked_sub(carriers.len()) {
            Some(constant) => {
                let (first, last, _) = self.constants[constant].legal.0[0];
                32.clamp(first, last).to_string()
            }
            None => format!("%arg{index}"),
        };
        format!("{{\n\t{}{}\n}}", carriers.iter().enumerate().map(declare).join(""), write(self, false, &placeholder))
    }
}

struct Writer<'a> {
    block: &'a Block,
    placeholder: &'a dyn Fn(usize) -> String,
    /// What each register is called.
    names: Vec<String>,
    carriers: usize,
    declarations: String,
    body: String,
    temporaries: usize,
    /// What must follow the instruction being written.
    after: String,
}

impl Writer<'_> {
    /// Declares a register. It is untyped, since its uses have been checked; `%ptx` keeps it apart from LLVM's.
    fn declare(&mut self, bits: u32) -> String {
        let name = format!("%ptx{}", self.temporaries);
        self.temporaries += 1;
        let ty = if bits == 1 { "pred".into() } else { format!("b{bits}") };
        let _ = writeln!(self.declarations, ".reg .{ty} {name};");
        name
    }

    /// Names every register, and writes the code that fills them. Returns the code that empties them.
    fn name_registers(&mut self, with_predicates: bool) -> String {
        let block = self.block;
        for register in block.accesses.iter().flat_map(Access::registers) {
            let declared = &block.registers[register];
            if declared.name.is_some() && self.names[register].is_empty() {
                let name = self.declare(declared.bits);
                let _ = match declared.bits {
                    _ if !declared.needs_initial_value => Ok(()),
                    1 => writeln!(self.body, "mov.pred {name}, 0;"),
                    8 => writeln!(self.body, "cvt.u8.u16 {name}, 0;"),
                    bits => writeln!(self.body, "mov.b{bits} {name}, 0;"),
                };
                self.names[register] = name;
            }
        }
        let mut epilogue = String::new();
        for operand in &block.operands {
            for register in operand.registers() {
                let bits =
                    if with_predicates && operand.may_be_predicate() { 1 } else { block.registers[register].bits };
                let carrier = (self.placeholder)(self.carriers);
                self.carriers += 1;
                // `asm!` has no class for predicates, nor for 128 bits.
                if !matches!(bits, 1 | 128) {
                    self.names[register] = carrier;
                    continue;
                }
                let name = self.declare(bits);
                let (fill, empty) = if bits == 1 {
                    (format!("setp.ne.u32 {name}, {carrier}, 0;\n"), format!("selp.u32 {carrier}, 1, 0, {name};\n"))
                } else {
                    let halves = format!("{{{carrier}, {}}}", (self.placeholder)(self.carriers));
                    self.carriers += 1;
                    (format!("mov.b128 {name}, {halves};\n"), format!("mov.b128 {halves}, {name};\n"))
                };
                self.body += if operand.is_read { &fill } else { "" };
                epilogue += if operand.is_written { &empty } else { "" };
                self.names[register] = name;
            }
        }
        epilogue
    }

    fn instruction(&mut self, instruction: &Instruction) {
        let guard =
            instruction.guard.as_ref().map(|guard| format!("@{} ", self.value(guard, false))).unwrap_or_default();
        let arguments = instruction.arguments.iter().map(|argument| self.argument(argument)).join(", ");
        let space = if arguments.is_empty() { "" } else { " " };
        let _ = writeln!(self.body, "{guard}{}{space}{arguments};", instruction.mnemonic);
        for line in std::mem::take(&mut self.after).lines() {
            let _ = writeln!(self.body, "{guard}{line}");
        }
    }

    fn argument(&mut self, argument: &Argument) -> String {
        match argument {
            Argument::Value(value) => self.value(value, false),
            Argument::Vector(values) => {
                let width = |value: &Value| {
                    let Value::Register { access, .. } = value else { return None };
                    Some(self.block.registers[self.block.accesses[*access].register].bits)
                };
                let is_uneven = !values.iter().filter_map(width).all_equal();
                format!("{{{}}}", values.iter().map(|value| self.value(value, is_uneven)).join(", "))
            }
            Argument::Address { base, offset, rest, unified } => {
                let mut text = format!("[{}", self.value(base, false));
                if !matches!(offset, Value::Integer(0)) {
                    text += &format!("+{}", self.value(offset, false));
                }
                for argument in rest {
                    text += &format!(", {}", self.argument(argument));
                }
                text + if *unified { "].unified" } else { "]" }
            }
            Argument::Pair(pair) => format!("{}|{}", self.argument(&pair[0]), self.argument(&pair[1])),
            Argument::Label(label) => format!("%ptx_label{label}"),
        }
    }

    /// With `exact`, the register must have the slot's width even if the instruction takes wider ones.
    fn value(&mut self, value: &Value, exact: bool) -> String {
        match value {
            Value::Register { access, element, sign, selector } => {
                let access = &self.block.accesses[*access];
                let register = access.register + element;
                let needs_narrowing = self.block.registers[register].bits > access.ty.bits && (exact || !access.wider);
                let name = if needs_narrowing { self.narrow(register, access) } else { self.names[register].clone() };
                decorate(&name, *sign, selector.as_deref())
            }
            Value::Integer(value) => value.to_string(),
            Value::Single(bits) => format!("0f{bits:08X}"),
            Value::Double(bits) => format!("0d{bits:016X}"),
            Value::Constant(index) => (self.placeholder)(self.carriers + index),
            Value::Special(name) => name.clone(),
            Value::Sink => "_".into(),
        }
    }

    /// A temporary of the access's own width, to stand in for a wider register. `asm!` has no 8-bit class, for one.
    fn narrow(&mut self, register: usize, access: &Access) -> String {
        let (narrow, wide) = (access.ty.bits, self.block.registers[register].bits);
        let (temporary, name) = (self.declare(narrow), &self.names[register]);
        let kind = if access.ty.kind == Kind::Signed { 's' } else { 'u' };
        if access.role != Role::Out {
            let _ = writeln!(self.body, "cvt.{kind}{narrow}.{kind}{wide} {temporary}, {name};");
        }
        if access.role != Role::In {
            let _ = writeln!(self.after, "cvt.{kind}{wide}.{kind}{narrow} {name}, {temporary};");
        }
        temporary
    }
}
