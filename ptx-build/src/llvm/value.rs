//! Values of any kind, and those that are not instructions: constants, variables and functions.

use std::iter::successors;

use super::ffi::{self, Handle, llvm};
use super::{Block, Kind, Type};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Value(Handle);

/// Who sees a symbol, by LLVM's number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Linkage(u32);

impl Linkage {
    pub const EXTERNAL: Self = Self(0);
    /// The symbol is linked only if something refers to it.
    pub const ON_DEMAND: Self = Self(3);
    pub const INTERNAL: Self = Self(8);
    const PRIVATE: Self = Self(9);
}

/// The calling convention of an `.entry`.
const PTX_KERNEL: u32 = 71;

/// Any value.
impl Value {
    pub fn ty(self) -> Type {
        llvm!(LLVMTypeOf(self))
    }

    pub fn name(self) -> String {
        let mut length = 0;
        let start = llvm!(LLVMGetValueName2(self, &mut length));
        String::from_utf8_lossy(&ffi::bytes(start, length)).into()
    }

    /// Its name as Rust writes it.
    pub fn rust_name(self) -> String {
        // Each crate has its own copy of an inline function, and linking puts a number after the names of all but one.
        let name = self.name();
        let mut lengths = (name.trim_end_matches(|c: char| c.is_ascii_digit()).len()..=name.len()).rev();
        let demangled = lengths.find_map(|length| rustc_demangle::try_demangle(&name[..length]).ok());
        demangled.map_or_else(|| name.clone(), |demangled| format!("{demangled:#}"))
    }

    /// LLVM adds a suffix if the name is taken.
    pub fn set_name(self, name: &str) {
        llvm!(LLVMSetValueName2(self, name.as_ptr(), name.len()));
    }

    pub fn users(self) -> Vec<Self> {
        let uses = successors(llvm!(LLVMGetFirstUse(self)), |&link| llvm!(LLVMGetNextUse(link)));
        uses.map(|link| llvm!(LLVMGetUser(link))).collect()
    }

    pub fn replace_uses(self, new: Self) {
        llvm!(LLVMReplaceAllUsesWith(self, new));
    }

    pub fn operand(self, index: usize) -> Self {
        llvm!(LLVMGetOperand(self, index as u32))
    }

    pub fn set_operand(self, index: usize, new: Self) {
        llvm!(LLVMSetOperand(self, index as u32, new));
    }

    pub fn operands(self) -> Vec<Self> {
        (0..llvm!(LLVMGetNumOperands(self)) as usize).map(|index| self.operand(index)).collect()
    }

    /// The alignment of a variable, or of an access to memory.
    pub fn alignment(self) -> u64 {
        llvm!(LLVMGetAlignment(self)).into()
    }

    pub fn set_alignment(self, bytes: u64) {
        llvm!(LLVMSetAlignment(self, bytes as u32));
    }

    pub fn is_parameter(self) -> bool {
        llvm!(LLVMIsAArgument(self)).is_some()
    }

    pub fn is_function(self) -> bool {
        llvm!(LLVMIsAFunction(self)).is_some()
    }

    pub fn is_variable(self) -> bool {
        llvm!(LLVMIsAGlobalVariable(self)).is_some()
    }

    pub fn is_constant(self) -> bool {
        llvm!(LLVMIsConstant(self)) != 0
    }

    pub fn is_asm(self) -> bool {
        llvm!(LLVMIsAInlineAsm(self)).is_some()
    }

    pub fn is_asm_with_side_effects(self) -> bool {
        self.is_asm() && llvm!(LLVMGetInlineAsmHasSideEffects(self)) != 0
    }
}

/// An `asm`.
impl Value {
    pub fn template(self) -> String {
        let mut length = 0;
        let start = llvm!(LLVMGetInlineAsmAsmString(self, &mut length));
        String::from_utf8_lossy(&ffi::bytes(start, length)).into()
    }

    /// The same `asm`, with another template.
    pub fn with_template(self, template: &str) -> Self {
        let (ty, has_effects) =
            (llvm!(LLVMGetInlineAsmFunctionType(self)), llvm!(LLVMGetInlineAsmHasSideEffects(self)));
        let mut length = 0;
        let constraints = llvm!(LLVMGetInlineAsmConstraintString(self, &mut length));
        llvm!(LLVMGetInlineAsm(ty, template.as_ptr(), template.len(), constraints, length, has_effects, 0, 0, 0))
    }
}

/// Constants.
impl Value {
    pub fn undefined(ty: Type) -> Self {
        llvm!(LLVMGetUndef(ty))
    }

    /// This constant pointer, as an integer or as a pointer into another space.
    pub fn cast_constant(self, ty: Type) -> Self {
        match ty.kind() {
            Kind::Pointer(_) => llvm!(LLVMConstAddrSpaceCast(self, ty)),
            _ => llvm!(LLVMConstPtrToInt(self, ty)),
        }
    }

    /// The value of a constant of at most 64 bits.
    pub fn as_integer(self) -> Option<u64> {
        let constant = llvm!(LLVMIsAConstantInt(self)).filter(|_| matches!(self.ty().kind(), Kind::Integer(..=64)));
        constant.map(|constant| llvm!(LLVMConstIntGetZExtValue(constant)))
    }

    pub fn is_undefined(self) -> bool {
        llvm!(LLVMIsUndef(self)) != 0
    }

    /// Whether it is a float's zero, of either sign.
    pub fn is_zero(self) -> bool {
        llvm!(LLVMIsAConstantFP(self)).is_some() && llvm!(LLVMConstRealGetDouble(self, &mut 0)) == 0.0
    }

    pub fn is_null(self) -> bool {
        llvm!(LLVMIsNull(self)) != 0
    }

    /// The text that a variable holds, up to its first zero byte.
    pub fn as_text(self) -> Option<String> {
        let array = llvm!(LLVMIsAGlobalVariable(self))?.initialiser()?;
        let mut length = 0;
        let start = (llvm!(LLVMIsConstantString(array)) != 0).then(|| llvm!(LLVMGetAsString(array, &mut length)))?;
        Some(String::from_utf8_lossy(ffi::bytes(start, length).split(|&byte| byte == 0).next()?).into())
    }
}

/// Variables and functions.
impl Value {
    pub fn is_defined(self) -> bool {
        llvm!(LLVMIsDeclaration(self)) == 0
    }

    pub fn linkage(self) -> Linkage {
        Linkage(llvm!(LLVMGetLinkage(self)))
    }

    pub fn set_linkage(self, linkage: Linkage) {
        llvm!(LLVMSetVisibility(self, 0));
        llvm!(LLVMSetLinkage(self, linkage.0));
    }

    /// Whether other modules see it.
    pub fn is_exported(self) -> bool {
        self.is_defined() && ![Linkage::INTERNAL, Linkage::PRIVATE].contains(&self.linkage())
    }

    /// Its `link_section`, or nothing.
    pub fn section(self) -> String {
        ffi::string(llvm!(LLVMGetSection(self)))
    }

    /// The type of what it holds, where [`ty`](Self::ty) is that of its address.
    pub fn content_type(self) -> Type {
        llvm!(LLVMGlobalGetValueType(self))
    }

    pub fn initialiser(self) -> Option<Self> {
        llvm!(LLVMGetInitializer(self))
    }

    pub fn set_initialiser(self, initialiser: Self) {
        llvm!(LLVMSetInitializer(self, initialiser));
    }

    /// Says that no kernel writes a variable, but that it may not have its initialiser when one starts.
    pub fn let_only_host_write(self) {
        llvm!(LLVMSetGlobalConstant(self, 1));
        llvm!(LLVMSetExternallyInitialized(self, 1));
    }

    /// Removes a variable or a function that nothing refers to.
    pub fn delete(self) {
        if self.is_function() { llvm!(LLVMDeleteFunction(self)) } else { llvm!(LLVMDeleteGlobal(self)) }
    }
}

/// Functions.
impl Value {
    pub fn is_kernel(self) -> bool {
        self.is_function() && llvm!(LLVMGetFunctionCallConv(self)) == PTX_KERNEL
    }

    pub fn make_kernel(self) {
        llvm!(LLVMSetFunctionCallConv(self, PTX_KERNEL));
    }

    pub fn result_type(self) -> Type {
        llvm!(LLVMGetReturnType(self.content_type()))
    }

    pub fn parameters(self) -> Vec<Self> {
        successors(llvm!(LLVMGetFirstParam(self)), |&parameter| llvm!(LLVMGetNextParam(parameter))).collect()
    }

    pub fn blocks(self) -> Vec<Block> {
        successors(llvm!(LLVMGetFirstBasicBlock(self)), |&block| llvm!(LLVMGetNextBasicBlock(block))).collect()
    }

    pub fn instructions(self) -> Vec<Self> {
        let first = |block| llvm!(LLVMGetFirstInstruction(block));
        self.blocks().into_iter().flat_map(|block| successors(first(block), |value| value.next())).collect()
    }

    /// Moves the code of `other` into this declaration.
    pub fn take_body(self, other: Self) {
        for block in other.blocks() {
            llvm!(LLVMRemoveBasicBlockFromParent(block));
            llvm!(LLVMAppendExistingBasicBlock(self, block));
        }
        llvm!(LLVMSetSubprogram(self, llvm!(LLVMGetSubprogram(other))));
        llvm!(LLVMSetSubprogram(other, None));
    }

    /// The instructions that call this function.
    pub fn calls(self) -> Vec<Self> {
        self.users().into_iter().filter(|user| user.callee() == Some(self)).collect()
    }
}
