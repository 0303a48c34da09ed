//! A block as a listing for the CPU model, whose crate describes the format.

use itertools::Itertools;
use proc_macro2::{Literal, TokenStream};
use quote::ToTokens;

use super::frame::{constant_value, elements, input, outputs};
use super::{Private, local, ours};
use crate::block::{Argument, Block, Instruction, Value};

pub(super) fn lower(private: &Private, block: &Block) -> TokenStream {
    let listing = Listing { block, declared: block.operands.first().map_or(block.registers.len(), |it| it.register) };
    let result = |register| local("register", register).into_token_stream();
    let text: String = block.instructions.iter().map(|instruction| listing.line(instruction)).collect();
    let total = Literal::usize_unsuffixed(block.registers.len() + block.constants.len());
    let (mut initial, mut finals, zero) = (Vec::new(), Vec::new(), Literal::u8_unsuffixed(0));
    for (index, operand) in block.operands.iter().enumerate() {
        for (register, element) in (operand.register..).zip(elements(operand)) {
            initial.push(if operand.is_read { input(index, element) } else { zero.to_token_stream() });
            finals.push(if operand.is_written { result(register) } else { ours!(_) });
        }
    }
    let results = outputs(block, |index| block.operands[index].registers().map(result).collect());
    for constant in &block.constants {
        let value = constant_value(private, constant);
        initial.push(ours!(const #value.cast_unsigned()));
    }
    // The frame has evaluated each constant outside `unsafe` too, so none can hide an unsafe call in here.
    ours! {
        let [#(#finals,)* ..] = unsafe { #private::run(#text, #total, [#(#initial),*]) };
        #results
    }
}

/// The block keeps its declared registers first. The model wants the Rust operands there, and then the constants.
struct Listing<'a> {
    block: &'a Block,
    declared: usize,
}

impl Listing<'_> {
    fn line(&self, instruction: &Instruction) -> String {
        let guard = instruction.guard.iter().map(|guard| format!("@{} ", self.value(guard))).join("");
        if instruction.unchecked {
            return format!("{guard}?{}\n", instruction.mnemonic);
        }
        let arguments = instruction.arguments.iter().map(|argument| format!(" {}", self.argument(argument))).join(",");
        format!("{guard}{}{arguments}\n", instruction.mnemonic)
    }

    fn argument(&self, argument: &Argument) -> String {
        match argument {
            Argument::Value(value) => self.value(value),
            Argument::Vector(values) => {
                format!("{{{}}}", values.iter().map(|value| self.value(value)).join(" "))
            }
            Argument::Address { base, offset, rest, .. } => {
                let rest = rest.iter().map(|argument| format!(" {}", self.argument(argument))).join("");
                format!("[{}+{}{rest}]", self.value(base), self.value(offset))
            }
            Argument::Pair(pair) => format!("{}|{}", self.argument(&pair[0]), self.argument(&pair[1])),
            Argument::Label(label) => self.block.labels[*label].to_string(),
        }
    }

    fn value(&self, value: &Value) -> String {
        let operands = self.block.registers.len() - self.declared;
        match value {
            Value::Register { access, element, sign, selector } => {
                let register = self.block.accesses[*access].register + element;
                let number =
                    register.checked_sub(self.declared).unwrap_or(operands + self.block.constants.len() + register);
                super::decorate(&format!("r{number}"), *sign, selector.as_deref())
            }
            Value::Constant(index) => format!("r{}", operands + index),
            Value::Integer(value) => value.to_string(),
            Value::Single(bits) => bits.to_string(),
            Value::Double(bits) => bits.to_string(),
            Value::Special(name) => name.clone(),
            Value::Sink => "_".into(),
        }
    }
}
