//! Reading, making and erasing instructions.

use std::fmt;

use super::ffi::{Handle, llvm};
use super::{Space, Type, Value, context};

/// A basic block.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Block(Handle);

/// The instructions that the stage tells apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Opcode {
    /// The rest of integer arithmetic and logic.
    Arithmetic,
    ShiftLeft,
    ShiftRight,
    UnsignedDivide,
    SignedDivide,
    UnsignedRemainder,
    SignedRemainder,
    /// `fadd`, `fsub`, `fmul` and `fdiv`.
    FloatArithmetic,
    FloatRemainder,
    FloatNegate,
    FloatCompare,
    FloatResize,
    FloatToUnsigned,
    FloatToSigned,
    UnsignedToFloat,
    SignedToFloat,
    /// A change of an integer's width.
    IntegerResize,
    IntegerCompare,
    IntegerToPointer,
    SpaceCast,
    Alloca,
    Load,
    Store,
    /// `getelementptr`.
    Offset,
    Phi,
    Select,
    Call,
    /// `extractvalue` and `extractelement`.
    Extract,
    /// `insertvalue`.
    Insert,
    Fence,
    CompareExchange,
    AtomicUpdate,
    Other,
}

/// The memory ordering of an atomic instruction. It displays as in LLVM's assembly language.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ordering {
    Relaxed,
    Acquire,
    Release,
    AcqRel,
    SeqCst,
}

impl Ordering {
    fn from_llvm(number: u32) -> Option<Self> {
        match number {
            0 => None,
            1 | 2 => Some(Self::Relaxed),
            4 => Some(Self::Acquire),
            5 => Some(Self::Release),
            6 => Some(Self::AcqRel),
            _ => Some(Self::SeqCst),
        }
    }
}

impl fmt::Display for Ordering {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["monotonic", "acquire", "release", "acq_rel", "seq_cst"][*self as usize])
    }
}

/// What an `atomicrmw` of Rust's does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AtomicOperation {
    Swap,
    Add,
    Subtract,
    And,
    Nand,
    Or,
    Xor,
    Max,
    Min,
    UnsignedMax,
    UnsignedMin,
}

impl Block {
    pub fn first(self) -> Value {
        llvm!(LLVMGetFirstInstruction(self)).expect("a block has an end")
    }

    pub fn terminator(self) -> Value {
        llvm!(LLVMGetBasicBlockTerminator(self))
    }
}

/// Instructions.
impl Value {
    /// Nothing, unless it is an instruction.
    pub fn opcode(self) -> Option<Opcode> {
        Some(match llvm!(LLVMGetInstructionOpcode(llvm!(LLVMIsAInstruction(self))?)) {
            8 | 10 | 12 | 23..=25 => Opcode::Arithmetic,
            9 | 11 | 13 | 16 => Opcode::FloatArithmetic,
            14 => Opcode::UnsignedDivide,
            15 => Opcode::SignedDivide,
            17 => Opcode::UnsignedRemainder,
            18 => Opcode::SignedRemainder,
            19 => Opcode::FloatRemainder,
            20 => Opcode::ShiftLeft,
            21 | 22 => Opcode::ShiftRight,
            26 => Opcode::Alloca,
            27 => Opcode::Load,
            28 => Opcode::Store,
            29 => Opcode::Offset,
            30..=32 => Opcode::IntegerResize,
            33 => Opcode::FloatToUnsigned,
            34 => Opcode::FloatToSigned,
            35 => Opcode::UnsignedToFloat,
            36 => Opcode::SignedToFloat,
            37 | 38 => Opcode::FloatResize,
            40 => Opcode::IntegerToPointer,
            42 => Opcode::IntegerCompare,
            43 => Opcode::FloatCompare,
            44 => Opcode::Phi,
            45 => Opcode::Call,
            46 => Opcode::Select,
            50 | 53 => Opcode::Extract,
            54 => Opcode::Insert,
            55 => Opcode::Fence,
            56 => Opcode::CompareExchange,
            57 => Opcode::AtomicUpdate,
            60 => Opcode::SpaceCast,
            66 => Opcode::FloatNegate,
            _ => Opcode::Other,
        })
    }

    pub fn is(self, opcode: Opcode) -> bool {
        self.opcode() == Some(opcode)
    }

    /// The function that the instruction is in.
    pub fn function(self) -> Value {
        llvm!(LLVMGetBasicBlockParent(llvm!(LLVMGetInstructionParent(self))))
    }

    pub fn next(self) -> Option<Value> {
        llvm!(LLVMGetNextInstruction(self))
    }

    pub fn erase(self) {
        llvm!(LLVMInstructionEraseFromParent(self));
    }

    /// Puts `new` wherever the instruction's result was used, and erases the instruction.
    pub fn replace(self, new: Value) {
        self.replace_uses(new);
        self.erase();
    }

    /// [`replace`](Self::replace) for an `alloca`, whose marks of its lifetime go with it.
    pub fn replace_variable(self, new: Value) {
        self.users().into_iter().filter(|user| user.calls_named("llvm.lifetime.")).for_each(Value::erase);
        self.replace(new);
    }

    /// What a call calls: a function, an `asm` or a pointer. Any other value gives nothing.
    pub fn callee(self) -> Option<Value> {
        self.is(Opcode::Call).then(|| llvm!(LLVMGetCalledValue(self)))
    }

    /// Whether it is a call of a function whose name starts with `prefix`.
    pub fn calls_named(self, prefix: &str) -> bool {
        self.callee().is_some_and(|callee| callee.is_function() && callee.name().starts_with(prefix))
    }

    pub fn set_callee(self, callee: Value) {
        self.set_operand(self.operands().len() - 1, callee);
    }

    pub fn arguments(self) -> Vec<Value> {
        (0..llvm!(LLVMGetNumArgOperands(self)) as usize).map(|index| self.operand(index)).collect()
    }

    /// Where the last instruction of a block may go on to. A branch gives the block for a true condition first.
    pub fn successors(self) -> Vec<Block> {
        (0..llvm!(LLVMGetNumSuccessors(self))).map(|index| llvm!(LLVMGetSuccessor(self, index))).collect()
    }

    pub fn allocated_type(self) -> Type {
        llvm!(LLVMGetAllocatedType(self))
    }

    /// Each value that a phi takes, with the block that it comes from.
    pub fn incoming(self) -> Vec<(Value, Block)> {
        self.operands().into_iter().zip((0..).map(|index| llvm!(LLVMGetIncomingBlock(self, index)))).collect()
    }

    /// Takes back the promise that the instruction doesn't overflow as a signed number.
    pub fn allow_signed_wrap(self) {
        llvm!(LLVMSetNSW(self, 0));
    }

    /// The ordering of an atomic instruction, on success if it can fail. Any other value gives nothing.
    pub fn ordering(self) -> Option<Ordering> {
        Ordering::from_llvm(match self.opcode()? {
            Opcode::Load | Opcode::Store | Opcode::Fence | Opcode::AtomicUpdate => llvm!(LLVMGetOrdering(self)),
            Opcode::CompareExchange => llvm!(LLVMGetCmpXchgSuccessOrdering(self)),
            _ => return None,
        })
    }

    pub fn failure_ordering(self) -> Ordering {
        Ordering::from_llvm(llvm!(LLVMGetCmpXchgFailureOrdering(self))).unwrap_or(Ordering::SeqCst)
    }

    /// Nothing for the operations that Rust lacks, such as those on floats.
    pub fn atomic_operation(self) -> Option<AtomicOperation> {
        use AtomicOperation::{Add, And, Max, Min, Nand, Or, Subtract, Swap, UnsignedMax, UnsignedMin, Xor};
        let in_llvms_order = [Swap, Add, Subtract, And, Nand, Or, Xor, Max, Min, UnsignedMax, UnsignedMin];
        in_llvms_order.get(llvm!(LLVMGetAtomicRMWBinOp(self)) as usize).copied()
    }

    /// Whether a fence only orders a thread with itself.
    pub fn is_single_threaded(self) -> bool {
        llvm!(LLVMIsAtomicSingleThread(self)) != 0
    }

    /// Gives a loop one property, such as `llvm.loop.unroll.full`, through the branch back to its start.
    pub fn set_loop_property(self, property: &str) {
        let name = llvm!(LLVMMDStringInContext2(context(), property.as_ptr(), property.len()));
        // A loop's node starts with itself.
        let itself = llvm!(LLVMTemporaryMDNode(context(), std::ptr::null(), 0));
        let operands = [itself, llvm!(LLVMMDNodeInContext2(context(), &name, 1))];
        let node = llvm!(LLVMMDNodeInContext2(context(), operands.as_ptr(), operands.len()));
        llvm!(LLVMMetadataReplaceAllUsesWith(itself, node));
        let kind = "llvm.loop";
        let kind = llvm!(LLVMGetMDKindIDInContext(context(), kind.as_ptr(), kind.len() as u32));
        llvm!(LLVMSetMetadata(self, kind, llvm!(LLVMMetadataAsValue(context(), node))));
    }
}

/// Makes instructions before another, with its source line.
pub struct Builder(Handle);

impl Builder {
    pub fn before(instruction: Value) -> Self {
        let builder = llvm!(LLVMCreateBuilderInContext(context()));
        llvm!(LLVMPositionBuilderBefore(builder, instruction));
        Self(builder)
    }

    pub fn call(&self, function: Value, arguments: &[Value]) -> Value {
        let (ty, count) = (function.content_type(), arguments.len() as u32);
        llvm!(LLVMBuildCall2(self.0, ty, function, arguments.as_ptr(), count, c"".as_ptr()))
    }

    pub fn load(&self, ty: Type, pointer: Value, alignment: u64) -> Value {
        let load = llvm!(LLVMBuildLoad2(self.0, ty, pointer, c"".as_ptr()));
        load.set_alignment(alignment);
        load
    }

    pub fn structure(&self, ty: Type, fields: &[Value]) -> Value {
        let insert = |whole, (&field, index)| llvm!(LLVMBuildInsertValue(self.0, whole, field, index, c"".as_ptr()));
        fields.iter().zip(0..).fold(Value::undefined(ty), insert)
    }

    pub fn cast_space(&self, pointer: Value, space: Space) -> Value {
        llvm!(LLVMBuildAddrSpaceCast(self.0, pointer, Type::pointer(space), c"".as_ptr()))
    }
}

impl Drop for Builder {
    fn drop(&mut self) {
        llvm!(LLVMDisposeBuilder(self.0));
    }
}
