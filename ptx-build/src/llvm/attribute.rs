//! The attributes of functions and of calls.

use super::ffi::{Handle, llvm};
use super::{Type, Value, context};

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Attribute(Handle);

/// What an attribute is about.
#[derive(Clone, Copy)]
pub enum Position {
    Whole,
    Result,
    Parameter(usize),
}

impl Position {
    fn index(self) -> u32 {
        match self {
            Self::Whole => u32::MAX,
            Self::Result => 0,
            Self::Parameter(index) => index as u32 + 1,
        }
    }
}

fn kind(name: &str) -> u32 {
    let kind = llvm!(LLVMGetEnumAttributeKindForName(name.as_ptr(), name.len()));
    assert!(kind != 0, "this LLVM has no attribute `{name}`");
    kind
}

impl Attribute {
    /// Such as `convergent`.
    pub fn flag(name: &str) -> Self {
        Self::number(name, 0)
    }

    /// Such as `align 16`.
    pub fn number(name: &str, value: u64) -> Self {
        llvm!(LLVMCreateEnumAttribute(context(), kind(name), value))
    }

    /// Such as `byval([8 x i8])`.
    pub fn typed(name: &str, ty: Type) -> Self {
        llvm!(LLVMCreateTypeAttribute(context(), kind(name), ty))
    }

    /// Such as `"nvvm.maxntid"="256"`.
    pub fn text(key: &str, value: &str) -> Self {
        llvm!(LLVMCreateStringAttribute(context(), key.as_ptr(), key.len() as u32, value.as_ptr(), value.len() as u32))
    }

    pub fn value(self) -> u64 {
        llvm!(LLVMGetEnumAttributeValue(self))
    }

    pub fn ty(self) -> Type {
        llvm!(LLVMGetTypeAttributeValue(self))
    }
}

/// Functions and calls.
impl Value {
    pub fn attribute(self, position: Position, name: &str) -> Option<Attribute> {
        if self.is_function() {
            llvm!(LLVMGetEnumAttributeAtIndex(self, position.index(), kind(name)))
        } else {
            llvm!(LLVMGetCallSiteEnumAttribute(self, position.index(), kind(name)))
        }
    }

    pub fn add_attribute(self, position: Position, attribute: Attribute) {
        if self.is_function() {
            llvm!(LLVMAddAttributeAtIndex(self, position.index(), attribute));
        } else {
            llvm!(LLVMAddCallSiteAttribute(self, position.index(), attribute));
        }
    }

    pub fn remove_attribute(self, position: Position, name: &str) {
        if self.is_function() {
            llvm!(LLVMRemoveEnumAttributeAtIndex(self, position.index(), kind(name)));
        } else {
            llvm!(LLVMRemoveCallSiteEnumAttribute(self, position.index(), kind(name)));
        }
    }

    /// Takes off a function what says which GPU it is for.
    pub fn forget_target(self) {
        for key in ["target-cpu", "target-features"] {
            llvm!(LLVMRemoveStringAttributeAtIndex(self, Position::Whole.index(), key.as_ptr(), key.len() as u32));
        }
    }

    /// Has a function inlined into every caller.
    pub fn always_inline(self) {
        for value in self.calls().into_iter().chain([self]) {
            value.remove_attribute(Position::Whole, "noinline");
        }
        self.add_attribute(Position::Whole, Attribute::flag("alwaysinline"));
    }
}
