//! Replacing instructions by code in LLVM's assembly language, which is far easier to read than calls of a builder.

use std::collections::HashMap;
use std::fmt::{Display, Write};

use super::{Builder, Kind, Linkage, Module, Type, Value};
use crate::error::Result;

/// Each snippet is a function, which the next `always-inline` puts in the place of its calls.
pub(crate) struct Snippets<'a> {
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
        let call = self.insert(instruction, operands, instruction.ty(), body);
        if call.ty().kind() == Kind::Void { instruction.erase() } else { instruction.replace(call) }
    }

    /// Gives `instruction`, in the place of one operand, what `body` makes of that operand as `%a`.
    pub fn wrap_operand(&mut self, instruction: Value, index: usize, body: &str) {
        let operand = instruction.operand(index);
        instruction.set_operand(index, self.insert(instruction, &[operand], operand.ty(), body));
    }

    /// Puts `body` before `instruction`, and gives what it returns.
    pub fn insert(&mut self, instruction: Value, operands: &[Value], result: Type, body: &str) -> Value {
        Builder::before(instruction).call(self.function(operands, result, body), operands)
    }

    /// Has whatever calls `function` call `body` instead, in which the parameters are `%a`, `%b` and so on.
    pub fn replace_function(&mut self, function: Value, body: &str) {
        function.replace_uses(self.function(&function.parameters(), function.result_type(), body));
    }

    fn function(&mut self, operands: &[Value], result: Type, body: &str) -> Value {
        let (types, parameters): (Vec<_>, _) = (operands.iter().map(|operand| operand.ty()).collect(), list(operands));
        *self.functions.entry((format!("{result}({parameters})"), body.to_owned())).or_insert_with(|| {
            let function = self.module.add_function("snippet", &types, result);
            let name = function.name();
            writeln!(self.text, "define {result} @{name}({parameters}) alwaysinline {{\nstart:\n{body}\n}}")
                .expect("a string takes any text");
            self.names.push(name);
            function
        })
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

    /// The instruction that calls the function `name` with `arguments`, such as `float %a`. It declares the function.
    pub fn call(&mut self, result: impl Display, name: &str, arguments: &str) -> String {
        if !self.text.contains(&format!(" @{name}(")) {
            self.text += &format!("declare {result} @{name}({arguments})\n");
        }
        format!("call {result} @{name}({arguments})")
    }
}

/// The operands as a snippet has them, such as `ptr %a, i32 %b`.
pub(crate) fn list(operands: &[Value]) -> String {
    let named: Vec<_> = operands.iter().zip('a'..).map(|(operand, name)| format!("{} %{name}", operand.ty())).collect();
    named.join(", ")
}
