//! The functions of LLVM's C interface that the stage uses, found in the library at run time.

#![allow(non_snake_case, reason = "the names are LLVM's")]

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::path::Path;
use std::ptr::NonNull;
use std::sync::OnceLock;

use libloading::Library;

use super::{Attribute, Block, Type, Value};

/// An object of LLVM's that is only passed back to it.
pub(super) type Handle = NonNull<c_void>;
pub(super) type Text = *const c_char;
pub(super) type Bool = c_int;
type Index = c_uint;

macro_rules! functions {
    ($($name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        pub(super) struct Functions {
            $(pub $name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
            _library: Library,
        }

        impl Functions {
            unsafe fn find(library: Library) -> Result<Self, libloading::Error> {
                // SAFETY: each signature is that of LLVM's headers, whose C interface never changes one.
                unsafe { Ok(Self { $($name: *library.get(stringify!($name))?,)* _library: library }) }
            }
        }
    };
}

functions! {
    LLVMGetVersion(*mut c_uint, *mut c_uint, *mut c_uint);
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    LLVMParseCommandLineOptions(c_int, *const Text, Text);
    LLVMEnablePrettyStackTrace();
    LLVMInstallFatalErrorHandler(extern "C" fn(Text));
    LLVMContextCreate() -> Handle;
    LLVMContextSetDiagnosticHandler(Handle, extern "C" fn(Handle, *mut c_void), *mut c_void);
    LLVMGetDiagInfoSeverity(Handle) -> c_uint;
    LLVMGetDiagInfoDescription(Handle) -> Text;

    LLVMGetTargetFromTriple(Text, *mut Option<Handle>, *mut Text) -> Bool;
    LLVMCreateTargetMachine(Handle, Text, Text, Text, c_uint, c_uint, c_uint) -> Handle;
    LLVMTargetMachineEmitToMemoryBuffer(Handle, Handle, c_uint, *mut Text, *mut Option<Handle>) -> Bool;
    LLVMCreatePassBuilderOptions() -> Handle;
    LLVMPassBuilderOptionsSetLoopVectorization(Handle, Bool);
    LLVMPassBuilderOptionsSetSLPVectorization(Handle, Bool);
    LLVMRunPasses(Handle, Text, Option<Handle>, Handle) -> Option<Handle>;
    LLVMGetErrorMessage(Handle) -> Text;

    LLVMCreateMemoryBufferWithMemoryRangeCopy(*const u8, usize, Text) -> Handle;
    LLVMGetBufferStart(Handle) -> Text;
    LLVMGetBufferSize(Handle) -> usize;
    LLVMGetBitcodeModuleInContext2(Handle, Handle, *mut Option<Handle>) -> Bool;
    LLVMParseBitcodeInContext2(Handle, Handle, *mut Option<Handle>) -> Bool;
    LLVMParseIRInContext(Handle, Handle, *mut Option<Handle>, *mut Text) -> Bool;
    LLVMLinkModules2(Handle, Handle) -> Bool;
    LLVMVerifyModule(Handle, c_uint, *mut Text) -> Bool;
    LLVMStripModuleDebugInfo(Handle) -> Bool;
    LLVMGetDataLayoutStr(Handle) -> Text;
    LLVMGetModuleDataLayout(Handle) -> Handle;
    LLVMABISizeOfType(Handle, Type) -> u64;
    LLVMOffsetOfElement(Handle, Type, Index) -> u64;

    LLVMGetFirstFunction(Handle) -> Option<Value>;
    LLVMGetNextFunction(Value) -> Option<Value>;
    LLVMGetFirstGlobal(Handle) -> Option<Value>;
    LLVMGetNextGlobal(Value) -> Option<Value>;
    LLVMGetNamedFunction(Handle, Text) -> Option<Value>;
    LLVMGetNamedGlobal(Handle, Text) -> Option<Value>;
    LLVMAddFunction(Handle, Text, Type) -> Value;
    LLVMAddGlobalInAddressSpace(Handle, Type, Text, c_uint) -> Value;
    LLVMDeleteFunction(Value);
    LLVMDeleteGlobal(Value);

    LLVMVoidTypeInContext(Handle) -> Type;
    LLVMIntTypeInContext(Handle, c_uint) -> Type;
    LLVMPointerTypeInContext(Handle, c_uint) -> Type;
    LLVMArrayType2(Type, u64) -> Type;
    LLVMFunctionType(Type, *const Type, c_uint, Bool) -> Type;
    LLVMGetReturnType(Type) -> Type;
    LLVMGetTypeKind(Type) -> c_uint;
    LLVMGetIntTypeWidth(Type) -> c_uint;
    LLVMGetPointerAddressSpace(Type) -> c_uint;
    LLVMGetVectorSize(Type) -> c_uint;
    LLVMGetElementType(Type) -> Type;
    LLVMCountStructElementTypes(Type) -> c_uint;
    LLVMStructGetTypeAtIndex(Type, Index) -> Type;
    LLVMPrintTypeToString(Type) -> Text;

    LLVMTypeOf(Value) -> Type;
    LLVMGetValueName2(Value, *mut usize) -> Text;
    LLVMSetValueName2(Value, *const u8, usize);
    LLVMGetFirstUse(Value) -> Option<Handle>;
    LLVMGetNextUse(Handle) -> Option<Handle>;
    LLVMGetUser(Handle) -> Value;
    LLVMGetNumOperands(Value) -> c_int;
    LLVMGetOperand(Value, Index) -> Value;
    LLVMSetOperand(Value, Index, Value);
    LLVMReplaceAllUsesWith(Value, Value);
    LLVMGetAlignment(Value) -> c_uint;
    LLVMSetAlignment(Value, c_uint);
    LLVMIsAArgument(Value) -> Option<Value>;
    LLVMIsAInstruction(Value) -> Option<Value>;
    LLVMIsAFunction(Value) -> Option<Value>;
    LLVMIsAGlobalVariable(Value) -> Option<Value>;
    LLVMIsAInlineAsm(Value) -> Option<Value>;
    LLVMIsAConstantInt(Value) -> Option<Value>;
    LLVMIsConstant(Value) -> Bool;
    LLVMIsUndef(Value) -> Bool;
    LLVMIsAConstantFP(Value) -> Option<Value>;
    LLVMConstRealGetDouble(Value, *mut Bool) -> f64;
    LLVMIsNull(Value) -> Bool;

    LLVMConstIntGetZExtValue(Value) -> u64;
    LLVMConstPtrToInt(Value, Type) -> Value;
    LLVMConstAddrSpaceCast(Value, Type) -> Value;
    LLVMGetUndef(Type) -> Value;
    LLVMIsConstantString(Value) -> Bool;
    LLVMGetAsString(Value, *mut usize) -> Text;
    LLVMGetInlineAsm(Type, *const u8, usize, Text, usize, Bool, Bool, c_uint, Bool) -> Value;
    LLVMGetInlineAsmAsmString(Value, *mut usize) -> Text;
    LLVMGetInlineAsmConstraintString(Value, *mut usize) -> Text;
    LLVMGetInlineAsmFunctionType(Value) -> Type;
    LLVMGetInlineAsmHasSideEffects(Value) -> Bool;

    LLVMIsDeclaration(Value) -> Bool;
    LLVMGetLinkage(Value) -> c_uint;
    LLVMSetLinkage(Value, c_uint);
    LLVMSetVisibility(Value, c_uint);
    LLVMGetSection(Value) -> Text;
    LLVMSetGlobalConstant(Value, Bool);
    LLVMGlobalGetValueType(Value) -> Type;
    LLVMGetInitializer(Value) -> Option<Value>;
    LLVMSetInitializer(Value, Value);
    LLVMSetExternallyInitialized(Value, Bool);
    LLVMGetFunctionCallConv(Value) -> c_uint;
    LLVMSetFunctionCallConv(Value, c_uint);
    LLVMGetFirstParam(Value) -> Option<Value>;
    LLVMGetNextParam(Value) -> Option<Value>;
    LLVMGetFirstBasicBlock(Value) -> Option<Block>;
    LLVMGetNextBasicBlock(Block) -> Option<Block>;
    LLVMRemoveBasicBlockFromParent(Block);
    LLVMAppendExistingBasicBlock(Value, Block);
    LLVMGetBasicBlockParent(Block) -> Value;
    LLVMGetBasicBlockTerminator(Block) -> Value;

    LLVMGetEnumAttributeKindForName(*const u8, usize) -> c_uint;
    LLVMCreateEnumAttribute(Handle, c_uint, u64) -> Attribute;
    LLVMCreateTypeAttribute(Handle, c_uint, Type) -> Attribute;
    LLVMCreateStringAttribute(Handle, *const u8, c_uint, *const u8, c_uint) -> Attribute;
    LLVMGetEnumAttributeValue(Attribute) -> u64;
    LLVMGetTypeAttributeValue(Attribute) -> Type;
    LLVMAddAttributeAtIndex(Value, Index, Attribute);
    LLVMGetEnumAttributeAtIndex(Value, Index, c_uint) -> Option<Attribute>;
    LLVMRemoveEnumAttributeAtIndex(Value, Index, c_uint);
    LLVMRemoveStringAttributeAtIndex(Value, Index, *const u8, c_uint);
    LLVMAddCallSiteAttribute(Value, Index, Attribute);
    LLVMGetCallSiteEnumAttribute(Value, Index, c_uint) -> Option<Attribute>;
    LLVMRemoveCallSiteEnumAttribute(Value, Index, c_uint);

    LLVMGetFirstInstruction(Block) -> Option<Value>;
    LLVMGetNextInstruction(Value) -> Option<Value>;
    LLVMGetInstructionParent(Value) -> Block;
    LLVMGetInstructionOpcode(Value) -> c_uint;
    LLVMInstructionEraseFromParent(Value);
    LLVMGetCalledValue(Value) -> Value;
    LLVMGetNumArgOperands(Value) -> c_uint;
    LLVMGetNumSuccessors(Value) -> c_uint;
    LLVMGetSuccessor(Value, Index) -> Block;
    LLVMGetAllocatedType(Value) -> Type;
    LLVMGetIncomingBlock(Value, Index) -> Block;
    LLVMSetNSW(Value, Bool);
    LLVMGetOrdering(Value) -> c_uint;
    LLVMGetCmpXchgSuccessOrdering(Value) -> c_uint;
    LLVMGetCmpXchgFailureOrdering(Value) -> c_uint;
    LLVMGetAtomicRMWBinOp(Value) -> c_uint;
    LLVMIsAtomicSingleThread(Value) -> Bool;

    LLVMCreateBuilderInContext(Handle) -> Handle;
    LLVMDisposeBuilder(Handle);
    LLVMPositionBuilderBefore(Handle, Value);
    LLVMBuildCall2(Handle, Type, Value, *const Value, c_uint, Text) -> Value;
    LLVMBuildLoad2(Handle, Type, Value, Text) -> Value;
    LLVMBuildInsertValue(Handle, Value, Value, Index, Text) -> Value;
    LLVMBuildAddrSpaceCast(Handle, Value, Type, Text) -> Value;

    LLVMGetMDKindIDInContext(Handle, *const u8, c_uint) -> c_uint;
    LLVMMDStringInContext2(Handle, *const u8, usize) -> Handle;
    LLVMMDNodeInContext2(Handle, *const Handle, usize) -> Handle;
    LLVMTemporaryMDNode(Handle, *const Handle, usize) -> Handle;
    LLVMMetadataReplaceAllUsesWith(Handle, Handle);
    LLVMMetadataAsValue(Handle, Handle) -> Value;
    LLVMSetMetadata(Value, c_uint, Value);
    LLVMGetSubprogram(Value) -> Option<Handle>;
    LLVMSetSubprogram(Value, Option<Handle>);
    LLVMDISubprogramGetLine(Handle) -> c_uint;
    LLVMInstructionGetDebugLoc(Value) -> Option<Handle>;
    LLVMInstructionSetDebugLoc(Value, Handle);
    LLVMDILocationGetLine(Handle) -> c_uint;
    LLVMDILocationGetScope(Handle) -> Handle;
    LLVMDILocationGetInlinedAt(Handle) -> Option<Handle>;
    LLVMDIScopeGetFile(Handle) -> Option<Handle>;
    LLVMDIFileGetDirectory(Handle, *mut c_uint) -> Text;
    LLVMDIFileGetFilename(Handle, *mut c_uint) -> Text;
}

static FUNCTIONS: OnceLock<Functions> = OnceLock::new();

/// Loads the library, for the rest of the process.
pub(super) fn load(library: &Path) -> Result<(), libloading::Error> {
    // SAFETY: it is the library that rustc runs, and its initialisers only register options.
    let found = unsafe { Functions::find(Library::new(library.as_os_str())?)? };
    FUNCTIONS.get_or_init(|| found);
    Ok(())
}

pub(super) fn functions() -> &'static Functions {
    FUNCTIONS.get().expect("LLVM is loaded before it is called")
}

/// Calls a function of LLVM's.
macro_rules! llvm {
    ($name:ident($($argument:expr),*)) => {{
        let function = $crate::llvm::ffi::functions().$name;
        // SAFETY: see the note on handles in this module's parent.
        #[allow(unused_unsafe)]
        unsafe { function($($argument),*) }
    }};
}
pub(super) use llvm;

/// A copy of `length` bytes that LLVM gave.
pub(super) fn bytes(start: Text, length: usize) -> Vec<u8> {
    // SAFETY: LLVM has just given this start and length.
    if length == 0 { Vec::new() } else { unsafe { std::slice::from_raw_parts(start.cast(), length) }.to_vec() }
}

/// A copy of a C string that LLVM gave, which may be null.
pub(super) fn string(text: Text) -> String {
    // SAFETY: LLVM has just given it.
    if text.is_null() { String::new() } else { unsafe { std::ffi::CStr::from_ptr(text) }.to_string_lossy().into() }
}

pub(super) fn c_string(text: &str) -> std::ffi::CString {
    std::ffi::CString::new(text).expect("no name has a zero byte")
}
