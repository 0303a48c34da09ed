//! Which Rust types may stand in which slot. The checker's words and ptx-runtime's impls both come from here.

use itertools::Itertools;
use proc_macro2::TokenStream;
use ptx_isa::{Kind, Role, Slot, Space, Type};

/// The Rust types that one register holds, each with the PTX type that means it. Of two alike, the first is the usual
/// one. An array stands for every packed type of its elements.
const RUST_TYPES: &[(&str, &str)] = &[
    ("bool", "pred"),
    ("u8", "u8"),
    ("u16", "u16"),
    ("u32", "u32"),
    ("u64", "u64"),
    ("usize", "u64"),
    ("u128", "b128"),
    ("i8", "s8"),
    ("i16", "s16"),
    ("i32", "s32"),
    ("i64", "s64"),
    ("isize", "s64"),
    ("i128", "b128"),
    ("f16", "f16"),
    ("bf16", "bf16"),
    ("f32", "f32"),
    ("f64", "f64"),
    ("[f16; 2]", "f16x2"),
    ("[bf16; 2]", "bf16x2"),
    ("[f32; 2]", "f32x2"),
    ("[u16; 2]", "u16x2"),
    ("[i16; 2]", "s16x2"),
    ("[u8; 2]", "e4m3x2"),
    ("[u8; 4]", "u8x4"),
    ("[i8; 4]", "s8x4"),
    ("SharedPtr<T>", "u32"),
    ("*const T", "u64"),
    ("*mut T", "u64"),
];

/// What a Rust operand must be, for one use of it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct RustSlot {
    pub(crate) class: Class,
    /// The type that the slot has in PTX.
    pub ty: Type,
    /// Whether the Rust type may be wider than `ty`.
    pub wider: bool,
    /// The length, if the operand is a whole array.
    pub(crate) len: Option<usize>,
    /// What it points into, if it is an address.
    pub space: Option<Space>,
}

/// What decides a slot's Rust types, beside its PTX type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Class {
    Value,
    /// A value that another form of the instruction takes as a predicate.
    OrPredicate,
    /// A constant. Its value is checked, so any integer type will do.
    Immediate,
    Pointer,
    MutPointer,
    /// An address that no Rust pointer holds.
    Raw,
}

fn named(name: &str) -> Type {
    Type::named(name).unwrap_or_else(|| panic!("PTX has no `.{name}`"))
}

/// The Rust types whose PTX type `is_wanted`.
fn rust_types(is_wanted: impl Fn(Type) -> bool) -> Vec<&'static str> {
    RUST_TYPES.iter().filter(|(_, ptx)| is_wanted(named(ptx))).map(|(rust, _)| *rust).collect()
}

impl RustSlot {
    pub(crate) fn new(class: Class, ty: Type) -> Self {
        Self { class, ty, wider: false, len: None, space: None }
    }

    /// The slot for a value.
    pub fn value(slot: &Slot) -> Self {
        Self { wider: slot.wider && Self::can_widen(slot.ty), ..Self::new(Class::Value, slot.ty) }
    }

    fn can_widen(ty: Type) -> bool {
        ty.bits < 64 && (ty.is_integer() || ty.kind == Kind::Bits || ty.name == "e2m1x2")
    }

    /// The slot for an address whose memory has `role`.
    pub fn address(space: Space, role: Role) -> Self {
        let class = match (space, role) {
            (Space::Generic | Space::Global, Role::In) => Class::Pointer,
            (Space::Generic | Space::Global, _) => Class::MutPointer,
            (Space::Shared, _) => Class::Value,
            _ => Class::Raw,
        };
        let ty = named(if space.address_bits() == 32 { "u32" } else { "u64" });
        Self { space: Some(space), ..Self::new(class, ty) }
    }

    /// The name of the type in ptx-runtime that stands for the accepted types.
    pub(crate) fn marker(&self) -> String {
        let (first, rest) = self.ty.name.split_at(1);
        let ty = first.to_uppercase() + rest;
        match self.class {
            Class::Value if self.wider => format!("Wide{ty}"),
            Class::Value => ty,
            Class::OrPredicate => format!("{ty}OrPred"),
            Class::Immediate => format!("Immediate{ty}"),
            Class::Pointer => "Pointer".into(),
            Class::MutPointer => "MutPointer".into(),
            Class::Raw => format!("Raw{}", self.ty.bits),
        }
    }

    /// The integer of the slot's width.
    pub(crate) fn integer(&self) -> String {
        format!("{}{}", if self.ty.kind == Kind::Signed { 'i' } else { 'u' }, self.ty.bits.max(8))
    }

    /// The Rust type that shows what a narrow or packed format holds, if there is one.
    pub(crate) fn unpacked(&self) -> Option<&'static str> {
        let bytes = match (self.ty.name.rsplit_once('x'), self.ty.bits) {
            (Some((_, "2")), 16) => Some("[u8; 2]"),
            (Some((_, "4")), 32) => Some("[u8; 4]"),
            _ => (self.ty.name == "tf32").then_some("f32"),
        };
        RUST_TYPES.iter().find(|(_, ptx)| *ptx == self.ty.name).map(|(rust, _)| *rust).or(bytes)
    }

    /// The accepted types, with the usual one first.
    fn types(&self) -> Vec<String> {
        let (ty, integer) = (self.ty, self.integer());
        let is_plain = |rust: &&str| !rust.contains('T');
        let mut types = match (self.class, ty.kind) {
            (Class::Pointer, _) => vec!["u64", "*const T", "*mut T"],
            (Class::MutPointer, _) => vec!["u64", "*mut T"],
            (Class::Raw, _) => vec![&*integer],
            (Class::Immediate, kind) => {
                let is_same_float = |own: Type| (kind, own.kind, own.bits) == (Kind::Bits, Kind::Float, ty.bits);
                let types = rust_types(|own| own.is_integer() || own.kind == Kind::Predicate || is_same_float(own));
                [&*integer, "i128"].into_iter().chain(types.into_iter().filter(is_plain)).collect()
            }
            (Class::OrPredicate, _) => [rust_types(|own| own == ty), vec!["bool"]].concat(),
            (_, Kind::Encoded) => self.unpacked().into_iter().chain([&*integer]).collect(),
            (_, Kind::Bits) => rust_types(|own| own.bits == ty.bits),
            _ => rust_types(|own| own == ty),
        };
        let kind = if ty.kind == Kind::Encoded { Kind::Unsigned } else { ty.kind };
        let is_wider = |own: Type| own.bits > ty.bits && own.is_integer() && (own.kind == kind || kind == Kind::Bits);
        types.extend(rust_types(|own| self.wider && is_wider(own)).into_iter().filter(is_plain));
        types.into_iter().unique().map(String::from).collect()
    }

    /// The accepted types, as prose.
    pub fn accepted(&self) -> String {
        let (integer, bits) = (self.integer(), self.ty.bits);
        match (self.class, self.space, self.ty.kind, self.wider) {
            (Class::Pointer, ..) => "a raw pointer or `u64`".into(),
            (Class::MutPointer, ..) => "`*mut _` or `u64`".into(),
            (_, Some(Space::Shared), ..) => "a `SharedPtr` or a `u32` from `cvta`".into(),
            (_, Some(Space::Local | Space::Const | Space::Param), ..) => "a `u64` from `cvta.to`".into(),
            (Class::OrPredicate, ..) => format!("`{integer}` or `bool`"),
            (Class::Immediate, _, Kind::Bits, _) if bits >= 32 => format!("an integer or `f{bits}` constant"),
            (Class::Immediate, ..) => "an integer constant".into(),
            (.., Kind::Bits, true) if bits == 8 => "`u8` or another integer of up to 64 bits".into(),
            (.., Kind::Bits, true) => format!("`{integer}`, another {bits}-bit type or a wider integer"),
            (.., Kind::Signed, true) => format!("`{integer}` or a wider signed integer"),
            (.., true) => format!("`{integer}` or a wider unsigned integer"),
            (.., Kind::Bits, _) if matches!(bits, 8 | 128) => format!("`u{bits}` or `i{bits}`"),
            (.., Kind::Bits, _) => format!("`{integer}` or another {bits}-bit type"),
            (.., kind, _) => match self.unpacked() {
                Some(own) if kind == Kind::Encoded => format!("`{own}` or its bits as `{integer}`"),
                own => format!("`{}`", own.unwrap_or(&integer)),
            },
        }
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
        self.class == Class::MutPointer
    }

    /// Completes "operand 2 of `add.u32` is …".
    pub fn description(&self) -> String {
        let Type { name, bits, kind } = self.ty;
        let purpose = if self.is_written_through() { " to write to" } else { "" };
        let one = match (self.space, kind) {
            (Some(Space::Generic), _) => format!("a generic address{purpose} (a 32-bit one needs `.shared`)"),
            (Some(Space::Handle), _) => "a texture or surface handle".into(),
            (Some(Space::Tensor), _) => "a tensor-memory address".into(),
            (Some(Space::Fabric), _) => "a fabric endpoint's number".into(),
            (Some(space), _) => format!("a `.{space}` address{purpose}"),
            (None, Kind::Predicate) => "a predicate".into(),
            (None, Kind::Bits | Kind::Unsigned) => format!("{bits} bits wide"),
            (None, Kind::Signed) => format!("signed and {bits} bits wide"),
            (None, Kind::Float) => format!("a {bits}-bit float"),
            (None, Kind::Encoded) => format!("`.{name}`"),
        };
        self.len.map_or(one, |len| format!("a vector of {len} `.{name}`"))
    }

    /// The lower this is, the fewer types fit, and so the better the slot can infer a variable's type.
    pub(crate) fn generality(&self) -> usize {
        usize::from(self.wider) + usize::from(self.ty.kind == Kind::Bits) + usize::from(self.space.is_some())
    }
}

/// Calls ptx-runtime's `slot!` for every slot, with its marker, its plain types, and those that are generic.
///
/// # Panics
///
/// If a name in our own tables is no Rust.
pub fn slots() -> TokenStream {
    let mut slots =
        [Space::Global, Space::Local, Space::Tensor].map(|space| RustSlot::address(space, Role::In)).to_vec();
    slots.push(RustSlot::address(Space::Global, Role::Out));
    for ty in Type::all().filter(|ty| ty.bits >= 8 || *ty == Type::PREDICATE) {
        slots.push(RustSlot::new(Class::Value, ty));
        slots.extend(RustSlot::can_widen(ty).then(|| RustSlot { wider: true, ..RustSlot::new(Class::Value, ty) }));
        slots.extend(ty.is_integer().then(|| RustSlot::new(Class::OrPredicate, ty)));
        slots.extend(Slot::new(ty).integers().map(|_| RustSlot::new(Class::Immediate, ty)));
    }
    let call = |slot: &RustSlot| {
        let (generic, plain): (Vec<_>, Vec<_>) = slot.types().into_iter().partition(|ty| ty.contains('T'));
        format!("slot!({}({}) for T ({}));", slot.marker(), plain.join(", "), generic.join(", "))
    };
    slots.iter().map(call).join("").parse().expect("the types are Rust")
}

/// The PTX type for a Rust type written in an `#[unchecked]` operand.
pub(crate) fn register_type(ty: &syn::Type) -> Option<Type> {
    let name = match ty {
        syn::Type::Group(fragment) => return register_type(&fragment.elem),
        syn::Type::Ptr(_) => "*mut T".into(),
        syn::Type::Path(path) => path.path.segments.last()?.ident.to_string(),
        _ => return None,
    };
    RUST_TYPES.iter().find(|(rust, _)| rust.trim_end_matches("<T>") == name).map(|(_, ptx)| named(ptx))
}
