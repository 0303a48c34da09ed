//! From one instruction to the steps that run it.

use std::rc::Rc;

use ptx_isa::{Form, Shape, Type};
use ptx_model::decode::{Argument, Operation, Slot, Space, Statement, Value};
use ptx_model::ops::{Compute, Int, Integer, IntegerOp, Repack};

use super::asynchronous;
use super::builder::{Builder, Jump};
use super::constant::Constant;
use super::operand::{Term, Terms, sum};
use super::scopes::Symbol;
use super::tokens::{Kind, Result, Tokens};
use crate::error::ReadError;
use crate::memory::window;
use crate::program::{Action, Asynchronous, Call, Callee, Guard, Instruction, Passed};
use crate::registers::{Computation, Source};

/// Reads the `@p` before an instruction, if there is one.
pub(super) fn guard(builder: &mut Builder, tokens: &mut Tokens) -> Result<Option<Guard>> {
    if !tokens.eat("@") {
        return Ok(None);
    }
    let inverted = tokens.eat("!");
    let Some((Symbol::Registers { id, bits: 1, len: 1 }, number)) = builder.scopes.find(tokens.text) else {
        return tokens.expected("a predicate");
    };
    tokens.advance();
    Ok(Some(Guard { predicate: builder.register((id, number, 0), 1).into(), inverted }))
}

/// Reads an instruction whose first word has been passed.
pub(super) fn read<'a>(
    builder: &mut Builder<'a>,
    tokens: &mut Tokens<'a>,
    guard: Option<Guard>,
    first: &str,
) -> Result {
    let mut mnemonic = String::from(first);
    while tokens.kind == Kind::Directive {
        mnemonic += tokens.advance();
    }
    let line = builder.site.line;
    let blame = |message: String| ReadError { line, message: format!("`{mnemonic}`: {message}") };
    let mut terms = Terms::default();
    let action = match mnemonic.strip_suffix(".uni").unwrap_or(&mnemonic) {
        "ret" => tokens.expect(";").map(|()| Action::Return)?,
        "bra" => jump(builder, tokens).map(|()| Action::Branch(0))?,
        "brx.idx" => {
            let index = terms.value(builder, tokens)?;
            let index = terms.source(builder, &plain_slot(index, "u32")).map_err(blame)?;
            tokens.expect(",")?;
            jump(builder, tokens).map(|()| Action::BranchTable(index, Box::default()))?
        }
        "call" => call(builder, tokens)?,
        _ => {
            let forms = forms(builder, &mnemonic).map_err(blame)?;
            let action = if forms.iter().any(reaches_a_handle) {
                tokens.skip_past(";").map(|()| None)?
            } else {
                let arguments = tokens.list(";", |tokens| terms.argument(builder, tokens))?;
                lower(builder, &forms, &arguments, terms).map_err(blame)?
            };
            action.unwrap_or_else(|| {
                builder.unmodelled(&format!("`{mnemonic}` has no model"));
                Action::Return
            })
        }
    };
    builder.push(guard, action);
    builder.end_instruction(tokens)
}

fn plain_slot<'a>(value: Value<'a>, ty: &str) -> Slot<'a> {
    Slot { name: "a", ty: Type::named(ty).expect("it is a type"), value, word: 0, offset: None }
}

/// Reads the label of the step that is about to be added.
fn jump<'a>(builder: &mut Builder<'a>, tokens: &mut Tokens<'a>) -> Result {
    let (step, scope, line) = (builder.program.steps.len(), builder.scopes.current, tokens.line);
    builder.draft.jumps.push(Jump { step, label: tokens.take(Kind::Name, "a label")?, scope, line });
    tokens.expect(";")
}

fn call<'a>(builder: &mut Builder<'a>, tokens: &mut Tokens<'a>) -> Result<Action> {
    let mut results = Vec::new();
    if tokens.eat("(") {
        results = tokens.list(")", |tokens| passed(builder, tokens))?;
        tokens.expect(",")?;
    }
    let callee = match builder.scopes.find(tokens.text) {
        Some((Symbol::Function(index), _)) if !builder.program.functions[index].is_kernel => {
            builder.draft.body.callees.push(index);
            Callee::Direct(index)
        }
        Some((Symbol::Registers { id, bits: 64, len: 1 }, number)) => {
            builder.draft.body.calls_indirectly = true;
            Callee::Indirect(builder.register((id, number, 0), 64).into())
        }
        _ => return tokens.expected("a function that has been declared"),
    };
    tokens.advance();
    let mut arguments = Vec::new();
    while tokens.eat(",") {
        if tokens.eat("(") {
            arguments = tokens.list(")", |tokens| passed(builder, tokens))?;
        } else {
            // The function's own signature is checked when it is called.
            tokens.take(Kind::Name, "a prototype or a list of targets")?;
        }
    }
    if results.iter().any(|result| matches!(result, Passed::Constant(_))) {
        return tokens.error("a call's result can't be a constant");
    }
    tokens.expect(";").map(|()| Action::Call(Box::new(Call { callee, arguments, results })))
}

fn passed<'a>(builder: &mut Builder<'a>, tokens: &mut Tokens<'a>) -> Result<Passed> {
    let mut terms = Terms::default();
    terms.value(builder, tokens)?;
    match terms.0[..] {
        [Term::Register { register, bits: ..=64, .. }] => Ok(Passed::Register(register)),
        [Term::Symbol { symbol: Symbol::Frame { offset, size }, offset: 0, .. }] => Ok(Passed::Frame { offset, size }),
        [Term::Constant(Constant::Integer(bits, _))] => Ok(Passed::Constant(bits)),
        [Term::Constant(Constant::Single(bits))] => Ok(Passed::Constant(bits.into())),
        [Term::Constant(Constant::Double(value))] => Ok(Passed::Constant(value.to_bits())),
        _ => tokens.error("a call takes only `.param` variables, registers and constants"),
    }
}

/// The table's forms of a mnemonic, for the module's target.
fn forms(builder: &mut Builder, mnemonic: &str) -> std::result::Result<Rc<[Form]>, String> {
    if let Some(forms) = builder.forms.get(mnemonic) {
        return Ok(Rc::clone(forms));
    }
    // The parameters of a call are in local memory, and `ptx!` has no store to them.
    let as_local =
        |word| if mnemonic.starts_with("st.") && matches!(word, "param" | "param::func") { "local" } else { word };
    let words: Vec<&str> = mnemonic.split('.').map(as_local).collect();
    if mnemonic.starts_with('%') || words.len() > 32 {
        return Err("this is no instruction".into());
    }
    let mut forms = ptx_isa::lookup(&words).map_err(|mismatch| mismatch.message)?;
    let needed = forms[0].targets;
    forms.retain(|form| builder.target.is_none_or(|target| form.targets.contains(target)));
    if forms.is_empty() {
        return Err(format!("it needs {needed}, but the module is for {}", builder.program.target));
    }
    Ok(Rc::clone(builder.forms.entry(mnemonic.into()).or_insert(forms.into())))
}

/// Whether it uses a texture, a surface, tensor memory or the fabric, whose operands have a syntax of their own.
fn reaches_a_handle(form: &Form) -> bool {
    use ptx_isa::Space::{Fabric, Handle, Tensor};
    form.operands.iter().any(|operand| matches!(operand.shape, Shape::Address { space: Handle | Tensor | Fabric, .. }))
}

/// The action of an instruction, if it has a model. The steps that prepare its operands are added.
fn lower<'a>(
    builder: &mut Builder<'a>,
    forms: &[Form],
    arguments: &[Argument],
    mut terms: Terms<'a>,
) -> std::result::Result<Option<Action>, String> {
    terms.add(Term::Register { name: "carry", register: builder.carry_flag(), bits: 1 });
    let fits = |form: &Form| {
        // Some forms differ only in the width of an operand.
        let statement = Statement::new(std::slice::from_ref(form), arguments, terms.0.len() - 1);
        statement.is_some_and(|statement| {
            statement
                .inputs
                .iter()
                .all(|slot| terms.width(slot.value).is_none_or(|bits| bits >= slot.ty.bits || slot.offset.is_some()))
        })
    };
    let forms = &forms[if forms.len() > 1 { forms.iter().position(fits).unwrap_or(0) } else { 0 }..];
    let Some(statement) = Statement::new(forms, arguments, terms.0.len() - 1) else {
        return Err(format!("the operands don't fit `{}`", forms[0]));
    };
    let mut instruction = operands(builder, &statement, &terms)?;
    let compute = |operation, Instruction { inputs, outputs, .. }| {
        Action::Compute(Computation::new(operation, &inputs, &outputs))
    };
    Ok(Some(match (Operation::of(&statement), statement.mnemonic.opcode()) {
        // A whole copy keeps the mark on a register that waits for a `wgmma`.
        (Some(Operation::Compute(Compute::Repack(_))), _)
            if instruction.inputs.len() + instruction.outputs.len() == 2 =>
        {
            compute(Compute::Repack(Repack { from: 64, to: 64, count: 1 }), instruction)
        }
        (Some(Operation::Compute(operation)), _) => compute(operation, instruction),
        (Some(conversion @ (Operation::ToGeneric(space) | Operation::FromGeneric(space))), _) => {
            let op = if conversion == Operation::ToGeneric(space) { IntegerOp::Add } else { IntegerOp::Sub };
            instruction.inputs = [instruction.inputs[0], builder.constant(window::start(space))].into();
            compute(Compute::Integer(Integer::plain(op, Int::unsigned(64))), instruction)
        }
        (Some(Operation::Branch), _) => return Ok(None),
        (Some(operation), _) => Action::Common(operation, instruction),
        (None, "wmma") if statement.mnemonic.has("mma") => match ptx_model::decode::mma(&statement.mnemonic) {
            Some(mma) => Action::Common(Operation::Mma(mma), instruction),
            None => return Ok(None),
        },
        (None, "brkpt") => Action::Common(Operation::Trap, instruction),
        (None, "alloca") => Action::Allocate(instruction),
        (None, "stacksave") => Action::SaveStack(instruction),
        (None, "stackrestore") => Action::RestoreStack(instruction),
        (None, "cp") if statement.mnemonic.has("prefetch") => Action::Common(Operation::Hint, instruction),
        (None, _) => {
            let Some(operation) = asynchronous::decode(&statement) else { return Ok(None) };
            builder.draft.has_wgmma |= matches!(operation, Asynchronous::Wgmma(_) | Asynchronous::WaitForWgmma);
            Action::Asynchronous(operation, instruction)
        }
    }))
}

fn operands(builder: &mut Builder, statement: &Statement, terms: &Terms) -> std::result::Result<Instruction, String> {
    let outputs = statement.outputs.iter().map(|slot| terms.target(slot)).collect::<std::result::Result<_, _>>()?;
    let mut instruction = Instruction { inputs: Box::default(), outputs, offset: 0, address_mask: u64::MAX, sinks: 0 };
    let mut inputs: Vec<Source> = Vec::new();
    for slot in &statement.inputs {
        let mut source = terms.source(builder, slot)?;
        if let Some(Value::Immediate(offset)) = slot.offset {
            let is_short = inputs.is_empty() && matches!(Space::of(&statement.mnemonic), Space::Local | Space::Param);
            let bits = if is_short { 32 } else { terms.width(slot.value).unwrap_or(64).min(slot.ty.bits) };
            if inputs.is_empty() {
                (instruction.offset, instruction.address_mask) = (offset as u64, u64::MAX >> (64 - bits));
            } else {
                source = sum(builder, source, offset as u64, bits);
            }
        }
        if slot.value == Value::Sink {
            instruction.sinks |= 1_u32.checked_shl(inputs.len() as u32).unwrap_or(0);
        }
        inputs.push(source);
    }
    Ok(Instruction { inputs: inputs.into(), ..instruction })
}
