//! A kernel's parameters, laid out as CUDA C++ has them and as cust and cudarc pass them.
//!
//! A launcher gets each argument from a function that returns its type, and whose one marker gives the type's size,
//! alignment and name. How rustc returns the value shows what else it is.

use ptx_isa::{Version, marker};

use super::kernels::{number, unreadable};
use super::pointers;
use crate::error::{Error, Result};
use crate::llvm::{Attribute, Builder, Kind, Module, Opcode, Position, Space, Type, Value};
use crate::version::Need;

/// The most bytes of parameters that any PTX version allows, and that those before 8.1 do.
const MOST_BYTES: u64 = 32_764;
const MOST_BYTES_AT_FIRST: u64 = 4096;

/// A call that gives the launcher an argument.
struct Argument {
    call: Value,
    size: u64,
    alignment: u64,
    passing: Passing,
}

enum Passing {
    /// It has no size, and no parameter.
    Nothing,
    /// A number or a thin pointer is a parameter of its type.
    Scalar,
    /// A slice is two parameters, its pointer and its length.
    WidePointer,
    /// Anything else is an array of bytes.
    Bytes,
}

impl Argument {
    fn of(call: Value) -> Option<Result<Self>> {
        let marker = inner_marker(call, marker::PARAMETER)?;
        Some((|| {
            let (size, alignment) = (number(marker, 0)?, number(marker, 1)?);
            let passing = match call.ty().kind() {
                _ if size == 0 => Passing::Nothing,
                Kind::Integer(_) | Kind::Float(_) | Kind::Pointer(_) if size == alignment => Passing::Scalar,
                Kind::Struct if returned_text(marker.operand(2))?.starts_with(['&', '*']) => Passing::WidePointer,
                _ => Passing::Bytes,
            };
            Ok(Self { call, size, alignment, passing })
        })())
    }

    fn types(&self) -> Vec<Type> {
        match self.passing {
            Passing::Nothing => Vec::new(),
            Passing::Scalar => vec![self.call.ty()],
            Passing::WidePointer => self.call.ty().fields(),
            Passing::Bytes => vec![Type::pointer(Space::GENERIC)],
        }
    }

    /// Puts the entry's parameters, from `first` on, in the place of the call.
    fn bind(self, entry: Value, first: usize) {
        let (parameters, ty) = (&entry.parameters()[first..], self.call.ty());
        if let Passing::Bytes = self.passing {
            entry.add_attribute(Position::Parameter(first), Attribute::typed("byval", Type::bytes(self.size)));
            entry.add_attribute(Position::Parameter(first), Attribute::number("align", self.alignment));
        }
        let builder = Builder::before(self.call);
        match self.passing {
            Passing::Nothing => self.call.erase(),
            Passing::Scalar => self.call.replace(parameters[0]),
            Passing::WidePointer => self.call.replace(builder.structure(ty, &parameters[..2])),
            Passing::Bytes if ty.kind() != Kind::Void => {
                self.call.replace(builder.load(ty, parameters[0], self.alignment))
            }
            // rustc returns a large value through a variable, and the parameter can stand for that.
            Passing::Bytes => {
                let variable = self.call.operand(0);
                self.call.erase();
                variable.replace_variable(parameters[0]);
            }
        }
    }
}

/// The call of a marker in the function that `call` calls.
fn inner_marker(call: Value, name: &str) -> Option<Value> {
    let callee = call.callee().filter(|callee| callee.is_function())?;
    callee.instructions().into_iter().find(|inner| inner.calls_named(name))
}

/// The string that `function` returns.
fn returned_text(function: Value) -> Result<String> {
    let constants = function.instructions().into_iter().flat_map(Value::operands).filter(|it| it.is_constant());
    let parts = |constant: Value| if constant.is_variable() { vec![constant] } else { constant.operands() };
    constants.flat_map(parts).find_map(Value::as_text).ok_or_else(unreadable)
}

/// A function called `name` that has the code of `launcher`, and real parameters.
pub(super) fn receive(module: &Module, launcher: Value, name: &str) -> Result<Value> {
    let mut calls = launcher.instructions();
    calls.retain(|call| call.callee().is_some_and(|callee| callee.is_function() && callee.is_defined()));
    let launch = calls.pop().ok_or_else(unreadable)?;
    let arguments = calls.into_iter().filter_map(Argument::of).collect::<Result<Vec<_>>>()?;

    let types: Vec<_> = arguments.iter().map(Argument::types).collect();
    let entry = module.add_function(name, &types.concat(), Type::void());
    entry.take_body(launcher);
    launcher.replace_uses(Value::undefined(launcher.ty()));
    launcher.delete();
    let mut first = 0;
    for (argument, types) in arguments.into_iter().zip(types) {
        argument.bind(entry, first);
        first += types.len();
    }
    pass_on_promises(entry, launch);
    Ok(entry)
}

/// Gives the entry what rustc knows of the pointers that `launch` passes to the user's function.
fn pass_on_promises(entry: Value, launch: Value) {
    let function = launch.callee().expect("it is a call");
    function.always_inline();
    for (index, (argument, parameter)) in launch.arguments().into_iter().zip(function.parameters()).enumerate() {
        let Kind::Pointer(_) = argument.ty().kind() else { continue };
        let has = |name| function.attribute(Position::Parameter(index), name).is_some();
        // The pointer of a slice comes back out of the pair that was made of the parameters.
        let mut source = argument;
        if argument.is(Opcode::Extract) && argument.operand(0).is(Opcode::Insert) {
            source = argument.operand(0).operand(0).operand(1);
        }
        let Some(position) = entry.parameters().iter().position(|it| *it == source).map(Position::Parameter) else {
            continue;
        };
        if entry.attribute(position, "byval").is_some() {
            // Such a parameter is used where it lies, even if its address is taken.
            if has("readonly") || parameter.users().iter().any(|user| inner_marker(*user, marker::UNCHANGED).is_some())
            {
                entry.add_attribute(position, Attribute::flag("readonly"));
                entry.add_attribute(position, Attribute::text("nvvm.grid_constant", ""));
            }
        } else if has("noalias") && has("readonly") {
            entry.add_attribute(position, Attribute::flag("noalias"));
            entry.add_attribute(position, Attribute::flag("readonly"));
        } else {
            // Every thread gets the same `&mut`, so it is not as unique as its type says.
            [function, launch].iter().for_each(|it| it.remove_attribute(Position::Parameter(index), "noalias"));
        }
    }
}

/// The PTX versions that the kernels' parameters need.
pub(super) fn needs(module: &Module) -> Result<Vec<Need>> {
    let mut needs = Vec::new();
    for kernel in module.kernels() {
        let (name, mut bytes) = (kernel.name(), 0_u64);
        for (index, parameter) in kernel.parameters().into_iter().enumerate() {
            let attribute = |name| kernel.attribute(Position::Parameter(index), name);
            let Some(by_value) = attribute("byval") else {
                let size = module.size_of(parameter.ty());
                bytes = bytes.next_multiple_of(size.clamp(1, 8)) + size;
                continue;
            };
            bytes = bytes.next_multiple_of(attribute("align").map_or(1, Attribute::value));
            bytes += module.size_of(by_value.ty());
            if attribute("readonly").is_some() && !pointers::is_only_loaded(parameter) {
                needs.push(Need::new(Version::new(7, 7), format!("the address of a parameter of `{name}`")));
            }
        }
        if bytes > MOST_BYTES {
            return Err(Error::new(format!(
                "the parameters of `{name}` take {bytes} bytes, and a GPU allows {MOST_BYTES}; pass a pointer instead"
            )));
        } else if bytes > MOST_BYTES_AT_FIRST {
            needs.push(Need::new(Version::new(8, 1), format!("`{name}`, with {bytes} bytes of parameters,")));
        }
    }
    Ok(needs)
}
