//! Giving Rust's atomics the meaning that Rust does.
//!
//! The back end drops the ordering and the scope of `swap` and `fetch_*`, so those are written here as PTX. It also
//! uses atomic instructions on local memory, which PTX forbids. No other thread can see that memory, so there plain
//! accesses do.

use crate::error::Result;
use crate::llvm::snippets::Snippets;
use crate::llvm::{AtomicOperation, Kind, Module, Opcode, Ordering, Space, Type, Value};

/// An atomic instruction. In its code, `%a` is the address, and `%b` and `%c` are the other operands.
struct Atomic {
    action: Action,
    ordering: Ordering,
    /// The type of the value in memory.
    ty: Type,
    bytes: u64,
    pointer: Type,
}

#[derive(Clone, Copy)]
enum Action {
    Load,
    Store,
    /// With its ordering on failure.
    CompareExchange(Ordering),
    Update(AtomicOperation),
}

pub(super) fn lower(module: &Module) -> Result<()> {
    let mut snippets = Snippets::new(module);
    for instruction in module.instructions() {
        let Some(ordering) = instruction.ordering() else { continue };
        let mut operands = instruction.operands();
        let action = match instruction.opcode() {
            Some(Opcode::Load) => Action::Load,
            Some(Opcode::Store) => Action::Store,
            Some(Opcode::CompareExchange) => Action::CompareExchange(instruction.failure_ordering()),
            Some(Opcode::AtomicUpdate) if let Some(operation) = instruction.atomic_operation() => {
                Action::Update(operation)
            }
            // `compiler_fence`, for which the back end has no scope.
            Some(Opcode::Fence) if instruction.is_single_threaded() => {
                snippets.replace(instruction, &[], "call void asm sideeffect \"\", \"~{memory}\"()\nret void");
                continue;
            }
            _ => continue,
        };
        if let Action::Store = action {
            operands.reverse();
        }
        let ty = operands.get(1).unwrap_or(&instruction).ty();
        let atomic = Atomic { action, ordering, ty, bytes: module.size_of(ty), pointer: operands[0].ty() };
        snippets.replace(instruction, &operands, &atomic.code(instruction));
    }
    snippets.finish().map(drop)
}

impl Atomic {
    fn code(&self, instruction: Value) -> String {
        let finish = |id: &str| match instruction.ty() {
            result if result.kind() == Kind::Void => "ret void".to_owned(),
            result => format!("ret {result} %result.{id}"),
        };
        let (local, other) = (self.local() + &finish("local"), self.visible() + &finish("visible"));
        match self.pointer.kind() {
            // Constant memory is never written, so it is the same case.
            Kind::Pointer(Space::LOCAL | Space::CONSTANT) => local,
            Kind::Pointer(Space::GENERIC) => format!(
                "%is.local = call i1 @llvm.nvvm.isspacep.local(ptr %a)
                 br i1 %is.local, label %local, label %visible
                 local: {local}
                 visible: {other}"
            ),
            _ => other,
        }
    }

    /// The code for memory that only this thread sees.
    fn local(&self) -> String {
        let Self { ty, pointer, bytes, .. } = self;
        let load = |name: &str| format!("%{name} = load {ty}, {pointer} %a, align {bytes}\n");
        let store = |name: &str| format!("store {ty} %{name}, {pointer} %a, align {bytes}\n");
        match self.action {
            Action::Load => load("result.local"),
            Action::Store => store("b"),
            Action::Update(operation) => {
                load("result.local") + &self.apply(operation, "result.local", "new") + &store("new")
            }
            Action::CompareExchange(_) => format!(
                "{}%is.equal = icmp eq {ty} %old, %b
                 %new = select i1 %is.equal, {ty} %c, {ty} %old
                 {}%half = insertvalue {{{ty}, i1}} poison, {ty} %old, 0
                 %result.local = insertvalue {{{ty}, i1}} %half, i1 %is.equal, 1\n",
                load("old"),
                store("new")
            ),
        }
    }

    /// The code for memory that other threads see.
    fn visible(&self) -> String {
        let Self { ty, pointer, bytes, ordering, .. } = self;
        match self.action {
            Action::Load => format!("%result.visible = load atomic {ty}, {pointer} %a {ordering}, align {bytes}\n"),
            Action::Store => format!("store atomic {ty} %b, {pointer} %a {ordering}, align {bytes}\n"),
            Action::CompareExchange(failure) => {
                format!(
                    "%result.visible = cmpxchg {pointer} %a, {ty} %b, {ty} %c {ordering} {failure}, align {bytes}\n"
                )
            }
            Action::Update(operation) => self.instruction(operation).unwrap_or_else(|| self.exchange_loop(operation)),
        }
    }

    /// An `atom`, if PTX has one for the operation.
    fn instruction(&self, operation: AtomicOperation) -> Option<String> {
        let Self { ty, pointer, .. } = self;
        let (bits, register) = match self.bytes {
            4 => (32, 'r'),
            8 => (64, 'l'),
            _ => return None,
        };
        let name = match operation {
            AtomicOperation::Swap => "exch.b",
            AtomicOperation::Add | AtomicOperation::Subtract => "add.u",
            AtomicOperation::And => "and.b",
            AtomicOperation::Or => "or.b",
            AtomicOperation::Xor => "xor.b",
            AtomicOperation::Max => "max.s",
            AtomicOperation::Min => "min.s",
            AtomicOperation::UnsignedMax => "max.u",
            AtomicOperation::UnsignedMin => "min.u",
            AtomicOperation::Nand => return None,
        };
        let atom = match self.ordering {
            Ordering::Relaxed => "atom.relaxed",
            Ordering::Acquire => "atom.acquire",
            Ordering::Release => "atom.release",
            Ordering::AcqRel => "atom.acq_rel",
            Ordering::SeqCst => "fence.sc.sys; atom.acq_rel",
        };
        let space = match pointer.kind() {
            Kind::Pointer(Space::GLOBAL) => ".global",
            Kind::Pointer(Space::SHARED) => ".shared",
            _ => "",
        };
        let operand =
            if operation == AtomicOperation::Subtract { format!("sub {ty} 0, %b") } else { format!("freeze {ty} %b") };
        Some(format!(
            "%operand = {operand}
             %result.visible = call {ty} asm sideeffect \"{atom}.sys{space}.{name}{bits} $0, [$1], $2;\", \
               \"={register},l,{register},~{{memory}}\"({pointer} %a, {ty} %operand)\n"
        ))
    }

    /// The operation by compare-and-exchange, whose ordering the back end keeps.
    fn exchange_loop(&self, operation: AtomicOperation) -> String {
        let Self { ty, pointer, bytes, ordering, .. } = self;
        format!(
            "br label %first
             first:
               %guess = load atomic {ty}, {pointer} %a monotonic, align {bytes}
               br label %again
             again:
               %expected = phi {ty} [%guess, %first], [%result.visible, %again]
               {}%outcome = cmpxchg {pointer} %a, {ty} %expected, {ty} %wanted {ordering} monotonic, align {bytes}
               %result.visible = extractvalue {{{ty}, i1}} %outcome, 0
               %is.done = extractvalue {{{ty}, i1}} %outcome, 1
               br i1 %is.done, label %done, label %again
             done:\n",
            self.apply(operation, "expected", "wanted")
        )
    }

    /// Defines `new` as what the operation makes of `old`.
    fn apply(&self, operation: AtomicOperation, old: &str, new: &str) -> String {
        let ty = self.ty;
        let binary = |name: &str| format!("%{new} = {name} {ty} %{old}, %b\n");
        let extreme = |name: &str| format!("%{new} = call {ty} @llvm.{name}.{ty}({ty} %{old}, {ty} %b)\n");
        match operation {
            AtomicOperation::Swap => format!("%{new} = freeze {ty} %b\n"),
            AtomicOperation::Add => binary("add"),
            AtomicOperation::Subtract => binary("sub"),
            AtomicOperation::And => binary("and"),
            AtomicOperation::Or => binary("or"),
            AtomicOperation::Xor => binary("xor"),
            AtomicOperation::Nand => format!("%{new}.not = and {ty} %{old}, %b\n%{new} = xor {ty} %{new}.not, -1\n"),
            AtomicOperation::Max => extreme("smax"),
            AtomicOperation::Min => extreme("smin"),
            AtomicOperation::UnsignedMax => extreme("umax"),
            AtomicOperation::UnsignedMin => extreme("umin"),
        }
    }
}
