//! Which Rust types may stand in which slot. ptx-runtime's `operand` module holds the matching impls.

use proc_macro2::TokenTree;
use ptx_isa::{Kind, Role, Slot, Space, Type};

use crate::tokens::is_punct;

/// What a Rust operand must be, for one use of it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct RustSlot {
    /// The marker type in ptx-runtime that stands for the accepted types.
    pub(crate) marker: &'static str,
    /// The accepted types, as prose.
    pub accepted: &'static str,
    /// The type that the slot has in PTX.
    pub ty: Type,
    /// Whether the Rust type may be wider than `ty`.
    pub wider: bool,
    /// The length, if the operand is a whole array.
    pub(crate) len: Option<usize>,
    /// What it points into, if it is an address.
    pub space: Option<Space>,
}

/// The PTX types, their marker, and the Rust types that it stands for.
const SCALARS: &[(&[&str], &str, &str)] = &[
    (&["pred"], "Pred", "`bool`"),
    (&["u8", "e2m1x2", "e4m3", "e5m2", "ue8m0"], "U8", "`u8`"),
    (&["s8"], "S8", "`i8`"),
    (&["b8"], "B8", "`u8` or `i8`"),
    (&["u16", "e2m1x4"], "U16", "`u16`"),
    (&["s16"], "S16", "`i16`"),
    (&["b16"], "B16", "`u16` or another 16-bit type"),
    (&["u32"], "U32", "`u32`"),
    (&["s32"], "S32", "`i32`"),
    (&["b32"], "B32", "`u32` or another 32-bit type"),
    (&["u64"], "U64", "`u64`"),
    (&["s64"], "S64", "`i64`"),
    (&["b64"], "B64", "`u64` or another 64-bit type"),
    (&["b128"], "B128", "`u128` or `i128`"),
    (&["f32"], "F32", "`f32`"),
    (&["f64"], "F64", "`f64`"),
    (&["f16"], "F16", "`f16` or its bits as `u16`"),
    (&["bf16"], "Bf16", "`bf16` or its bits as `u16`"),
    (&["tf32"], "Tf32", "`f32` or its bits as `u32`"),
    (&["f16x2"], "F16x2", "`[f16; 2]` or its bits as `u32`"),
    (&["bf16x2"], "Bf16x2", "`[bf16; 2]` or its bits as `u32`"),
    (&["f32x2"], "F32x2", "`[f32; 2]` or its bits as `u64`"),
    (&["u16x2"], "U16x2", "`[u16; 2]` or its bits as `u32`"),
    (&["s16x2"], "S16x2", "`[i16; 2]` or its bits as `u32`"),
    (
        &["e4m3x2", "e5m2x2", "e2m3x2", "e3m2x2", "ue8m0x2", "ue5m3x2", "s2f6x2"],
        "U8x2",
        "`[u8; 2]` or its bits as `u16`",
    ),
    (
        &["u8x4", "e4m3x4", "e5m2x4", "e2m3x4", "e3m2x4", "e2m1p4x4", "ue8m0x4"],
        "U8x4",
        "`[u8; 4]` or its bits as `u32`",
    ),
    (&["s8x4"], "S8x4", "`[i8; 4]` or its bits as `u32`"),
];

/// The same for the slots of `ld`, `st` and `cvt`, which take wider integers too.
const WIDER: &[(&[&str], &str, &str)] = &[
    (&["u8", "e2m1x2"], "WideU8", "`u8` or a wider unsigned integer"),
    (&["s8"], "WideS8", "`i8` or a wider signed integer"),
    (&["b8"], "WideB8", "`u8` or another integer of up to 64 bits"),
    (&["u16"], "WideU16", "`u16` or a wider unsigned integer"),
    (&["s16"], "WideS16", "`i16` or a wider signed integer"),
    (&["b16"], "WideB16", "`u16`, another 16-bit type or a wider integer"),
    (&["u32"], "WideU32", "`u32` or a wider unsigned integer"),
    (&["s32"], "WideS32", "`i32` or a wider signed integer"),
    (&["b32"], "WideB32", "`u32`, another 32-bit type or a wider integer"),
];

impl RustSlot {
    /// The slot for a value.
    ///
    /// # Panics
    ///
    /// If no register has the slot's type. A test tries every type that the table uses.
    pub fn value(slot: &Slot) -> Self {
        let find = |table: &[(&[&str], &'static str, &'static str)]| {
            table.iter().find(|row| row.0.contains(&slot.ty.name)).map(|row| (row.1, row.2))
        };
        let wide = if slot.wider { find(WIDER) } else { None };
        let (marker, accepted) =
            wide.or_else(|| find(SCALARS)).unwrap_or_else(|| panic!("no register holds `.{}`", slot.ty));
        Self { marker, accepted, ty: slot.ty, wider: wide.is_some(), len: None, space: None }
    }

    /// The slot for an address whose memory has `role`.
    pub fn address(space: Space, role: Role) -> Self {
        let (marker, accepted) = match (space, role) {
            (Space::Generic | Space::Global, Role::In) => ("Pointer", "a raw pointer or `u64`"),
            (Space::Generic | Space::Global, _) => ("MutPointer", "`*mut _` or `u64`"),
            (Space::Shared, _) => ("U32", "a `SharedPtr` or a `u32` from `cvta`"),
            (Space::Tensor | Space::Fabric, _) => ("Raw32", "`u32`"),
            (Space::Handle, _) => ("Raw64", "`u64`"),
            (Space::Local | Space::Const | Space::Param, _) => ("Raw64", "a `u64` from `cvta.to`"),
        };
        let ty = Type {
            name: if space.address_bits() == 32 { "u32" } else { "u64" },
            bits: space.address_bits(),
            kind: Kind::Unsigned,
        };
        Self { marker, accepted, ty, wider: false, len: None, space: Some(space) }
    }

    /// The slot for a constant that becomes an immediate of type `ty`. Its value is checked, so any integer type will do.
    pub(crate) fn constant(ty: Type) -> Self {
        let (marker, accepted) = match (ty.kind, ty.bits) {
            (Kind::Bits, 32) => ("Immediate32", "an integer or `f32` constant"),
            (Kind::Bits, 64) => ("Immediate64", "an integer or `f64` constant"),
            _ => ("Immediate", "an integer constant"),
        };
        Self { marker, accepted, ty, wider: false, len: None, space: None }
    }

    /// The letter that CUDA C gives a register for this slot. A predicate has none.
    pub fn constraint(&self) -> Option<char> {
        match (self.ty.kind, self.ty.bits) {
            (Kind::Predicate, _) => None,
            (Kind::Float, 32) => Some('f'),
            (Kind::Float, _) => Some('d'),
            (_, ..=16) => Some('h'),
            (_, ..=32) => Some('r'),
            (_, ..=64) => Some('l'),
            _ => Some('q'),
        }
    }

    /// Whether it is a pointer that the instruction writes through.
    pub fn is_written_through(&self) -> bool {
        self.marker == "MutPointer"
    }

    /// Completes "operand 2 of `add.u32` is …".
    pub fn description(&self) -> String {
        let Type { name, bits, kind } = self.ty;
        let one = match (self.space, kind) {
            (Some(Space::Generic), _) if self.marker == "Pointer" => {
                "a generic address (a 32-bit one needs `.shared`)".into()
            }
            (Some(Space::Generic), _) => "a generic address to write to (a 32-bit one needs `.shared`)".into(),
            (Some(Space::Global), _) if self.marker == "MutPointer" => "a `.global` address to write to".into(),
            (Some(Space::Handle), _) => "a texture or surface handle".into(),
            (Some(Space::Tensor), _) => "a tensor-memory address".into(),
            (Some(space), _) => format!("a `.{space}` address"),
            (None, Kind::Predicate) => "a predicate".into(),
            (None, Kind::Bits | Kind::Unsigned) => format!("{bits} bits wide"),
            (None, Kind::Signed) => format!("signed and {bits} bits wide"),
            (None, Kind::Float) => format!("a {bits}-bit float"),
            (None, Kind::Encoded) => format!("`.{name}`"),
        };
        self.len.map_or(one, |len| format!("a vector of {len} `.{name}`"))
    }

    /// The lower this is, the fewer types fit, and so the better the slot can infer a variable's type.
    pub(crate) fn looseness(&self) -> usize {
        usize::from(self.wider) + usize::from(self.ty.kind == Kind::Bits) + usize::from(self.space.is_some())
    }
}

/// The PTX type for a Rust type written in an `#[unchecked]` operand.
pub(crate) fn register_type(tokens: &[TokenTree]) -> Option<Type> {
    let last = tokens.iter().take_while(|token| !is_punct(token, '<')).last()?.to_string();
    let name = match last.as_str() {
        _ if is_punct(&tokens[0], '*') => "u64",
        _ if is_punct(&tokens[0], '&') => return None,
        "bool" => "pred",
        "usize" => "u64",
        "isize" | "i64" => "s64",
        "i32" => "s32",
        "i16" => "s16",
        "i8" => "s8",
        "u128" | "i128" => "b128",
        "SharedPtr" => "u32",
        same @ ("u8" | "u16" | "u32" | "u64" | "f16" | "bf16" | "f32" | "f64") => same,
        _ => return None,
    };
    Type::named(name)
}
