//! LLVM's types.

use std::fmt;

use super::context;
use super::ffi::{self, Handle, llvm};

/// It displays as in LLVM's assembly language.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Type(Handle);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Void,
    /// With its width in bits.
    Integer(u32),
    /// With its width in bits.
    Float(u32),
    Pointer(Space),
    /// With its length.
    Vector(u32),
    Struct,
    Other,
}

/// An address space, by the number that the NVPTX back end gives it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Space(pub(super) u32);

impl Space {
    pub const GENERIC: Self = Self(0);
    pub const GLOBAL: Self = Self(1);
    pub const SHARED: Self = Self(3);
    pub const CONSTANT: Self = Self(4);
    pub const LOCAL: Self = Self(5);
}

impl Type {
    pub fn void() -> Self {
        llvm!(LLVMVoidTypeInContext(context()))
    }

    pub fn integer(bits: u32) -> Self {
        llvm!(LLVMIntTypeInContext(context(), bits))
    }

    pub fn pointer(space: Space) -> Self {
        llvm!(LLVMPointerTypeInContext(context(), space.0))
    }

    pub fn bytes(count: u64) -> Self {
        llvm!(LLVMArrayType2(Self::integer(8), count))
    }

    pub(super) fn function(parameters: &[Self], result: Self) -> Self {
        llvm!(LLVMFunctionType(result, parameters.as_ptr(), parameters.len() as u32, 0))
    }

    pub fn kind(self) -> Kind {
        match llvm!(LLVMGetTypeKind(self)) {
            0 => Kind::Void,
            1 | 18 => Kind::Float(16),
            2 => Kind::Float(32),
            3 => Kind::Float(64),
            8 => Kind::Integer(llvm!(LLVMGetIntTypeWidth(self))),
            10 => Kind::Struct,
            12 => Kind::Pointer(Space(llvm!(LLVMGetPointerAddressSpace(self)))),
            13 => Kind::Vector(llvm!(LLVMGetVectorSize(self))),
            _ => Kind::Other,
        }
    }

    /// The type of a vector's elements, or else this type.
    pub fn scalar(self) -> Self {
        if let Kind::Vector(_) = self.kind() { llvm!(LLVMGetElementType(self)) } else { self }
    }

    /// The fields of a struct. Any other type has none.
    pub fn fields(self) -> Vec<Self> {
        let count = if self.kind() == Kind::Struct { llvm!(LLVMCountStructElementTypes(self)) } else { 0 };
        (0..count).map(|index| llvm!(LLVMStructGetTypeAtIndex(self, index))).collect()
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&ffi::string(llvm!(LLVMPrintTypeToString(*self))))
    }
}
