//! Replacing instructions by code in LLVM's assembly language, which is far easier to read than calls of a builder.

use std::collections::HashMap;
use std::fmt::Write;

use super::llvm::{Builder, Kind, Linkage, Module, Type, Value};
use crate::error::Result;

/// Each snippet is a function, which the next `always-inline` puts in the place of its calls.
pub(super) struct Snippets<'a> {
    module: &'a Module,
    /// The function for each signature and body.
    functions: HashMap<(String, String), Value>,
    names: Vec<String>,
    text: String,
}

impl<'a> Snippets<'a> {
    pub fn new(module: &'a Module) -> Self {
        Self { module, functions: HashMap::new(), names: Vec::new(), text: String::new() }
    }

    /// Replaces `instruction` by `body`, in which the operands are `%a`, `%b` and so on. The body starts in a block
    /// named `start`, and returns the instruction's value.
    pub fn replace(&mut self, instruction: Value, operands: &[Value], body: &str) {
        let types: Vec<Type> = operands.iter().map(|operand| operand.ty()).collect();
        let parameters: Vec<_> = types.iter().zip('a'..).map(|(ty, name)| format!("{ty} %{name}")).collect();
        let (parameters, result) = (parameters.join(", "), instruction.ty());
        let function =
            *self.functions.entry((format!("{result}({parameters})"), body.to_owned())).or_insert_with(|| {
                let function = self.module.add_function("snippet", &types, result);
                let name = function.name();
                writeln!(self.text, "define {result} @{name}({parameters}) alwaysinline {{\nstart:\n{body}\n}}")
                    .expect("a string takes any text");
                self.names.push(name);
                function
            });
        let call = Builder::before(instruction).call(function, operands);
        if result.kind() == Kind::Void { instruction.erase() } else { instruction.replace(call) }
    }

    /// Defines the snippets, and says whether there were any.
    pub fn finish(self) -> Result<bool> {
        if self.names.is_empty() {
            return Ok(false);
        }
        self.module.link_text(&self.text)?;
        self.names.iter().filter_map(|name| self.module.symbol(name)).for_each(|it| it.set_linkage(Linkage::INTERNAL));
        Ok(true)
    }

    /// Adds a line to the text, such as the declaration of a function that a body calls.
    pub fn declare(&mut self, declaration: &str) {
        if !self.text.contains(declaration) {
            self.text.extend([declaration, "\n"]);
        }
    }
}
