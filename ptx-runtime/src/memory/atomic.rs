//! Atomics with a scope, on pointers and on shared memory.

use bytemuck::{Pod, cast};

use super::Scope;
#[cfg(any(ptx_sm = "90", not(ptx_build = "2")))]
use crate::bf16;
use crate::ptx;
use crate::{SharedPtr, f16};
use sealed::{Kind, ScopedAddress};

/// What [`atomic_add`] takes: an integer or a float of 32 or 64 bits, or one or two `f16`, or from sm_90 on, `bf16`.
pub trait Atomic: Pod + sealed::Atomic {}

/// An integer of 32 or 64 bits.
pub trait AtomicInteger: Atomic {}

/// Where an atomic works: a `*mut T` into global or shared memory, or a [`SharedPtr<T>`], which is faster in [`Scope::Block`].
///
/// The atomics that change a value are relaxed, as CUDA's are; [`fence`](super::fence) orders them. Each gives the old
/// value, and ptxas makes it a reduction if that is unused. Those that only move or compare bits take any [`Pod`] of 4 or
/// 8 bytes.
///
/// ```
/// use ptx_runtime::memory::{Scope, atomic_add, atomic_compare_and_swap, atomic_max, load_acquire};
///
/// let mut count = 5_u32;
/// let count = &raw mut count;
/// unsafe {
///     assert_eq!(atomic_add(count, 2, Scope::Device), 5);
///     assert_eq!(atomic_max(count, 3, Scope::Block), 7);
///     assert_eq!(atomic_compare_and_swap(count, 7, 1, Scope::System), 7);
///     assert_eq!(load_acquire(count, Scope::Device), 1);
/// }
/// ```
///
/// # Safety
///
/// A location given to an atomic is aligned to its whole size, valid for reads and writes, and not on the stack of a GPU
/// thread. Every access that may race with the atomic is itself atomic, and each of the two threads is in the other's
/// scope.
pub trait Location<T>: sealed::Location<T> {}

mod sealed {
    pub enum Kind {
        U32,
        S32,
        U64,
        S64,
        F32,
        F64,
        F16,
        F16x2,
        #[cfg(any(ptx_sm = "90", not(ptx_build = "2")))]
        Bf16,
        #[cfg(any(ptx_sm = "90", not(ptx_build = "2")))]
        Bf16x2,
    }

    pub trait Atomic {
        const KIND: Kind;
    }

    /// A location and a scope, in the four combinations that differ in machine code.
    pub enum ScopedAddress<T> {
        Shared(crate::SharedPtr<T>),
        Block(*mut T),
        Device(*mut T),
        System(*mut T),
    }

    pub trait Location<T> {
        fn in_scope(self, scope: super::Scope) -> ScopedAddress<T>;
    }
}

macro_rules! atomic {
    ($($ty:ty: $kind:ident $(, $integer:ident)?;)*) => {$(
        impl sealed::Atomic for $ty {
            const KIND: Kind = Kind::$kind;
        }
        impl Atomic for $ty {}
        $(impl $integer for $ty {})?
    )*};
}

atomic! {
    u32: U32, AtomicInteger;
    i32: S32, AtomicInteger;
    u64: U64, AtomicInteger;
    i64: S64, AtomicInteger;
    f32: F32;
    f64: F64;
    f16: F16;
    [f16; 2]: F16x2;
}

#[cfg(any(ptx_sm = "90", not(ptx_build = "2")))]
atomic! {
    bf16: Bf16;
    [bf16; 2]: Bf16x2;
}

const fn word_size<T>() -> usize {
    assert!(matches!(size_of::<T>(), 4 | 8), "this atomic moves 4 or 8 bytes");
    size_of::<T>()
}

impl<T> Location<T> for *mut T {}
impl<T> sealed::Location<T> for *mut T {
    #[inline(always)]
    fn in_scope(self, scope: Scope) -> ScopedAddress<T> {
        match scope {
            Scope::Block => ScopedAddress::Block(self),
            Scope::System => ScopedAddress::System(self),
            _ => ScopedAddress::Device(self),
        }
    }
}

impl<T> Location<T> for SharedPtr<T> {}
impl<T> sealed::Location<T> for SharedPtr<T> {
    #[inline(always)]
    fn in_scope(self, scope: Scope) -> ScopedAddress<T> {
        if scope == Scope::Block { ScopedAddress::Shared(self) } else { self.to_generic().in_scope(scope) }
    }
}

/// Runs an instruction on the address `$at`, adding the scope and the state space to its mnemonic.
macro_rules! scoped {
    ($at:ident, $scope:ident, $($mnemonic:ident).+ ($($operands:tt)+)) => {
        // SAFETY: the caller of the atomic vouches for the location.
        unsafe {
            match $at.in_scope($scope) {
                ScopedAddress::Shared($at) => ptx! { $($mnemonic).+.cta.shared $($operands)+; },
                ScopedAddress::Block($at) => ptx! { $($mnemonic).+.cta $($operands)+; },
                ScopedAddress::Device($at) => ptx! { $($mnemonic).+.gpu $($operands)+; },
                ScopedAddress::System($at) => ptx! { $($mnemonic).+.sys $($operands)+; },
            }
        }
    };
}

/// Runs an instruction that gives a value, with it and the `$value`s as `$bits`.
macro_rules! fetch {
    ($($mnemonic:ident).+ as $bits:ty, $at:ident $(, $value:ident)*; $scope:ident) => {{
        $(let $value: $bits = cast($value);)*
        let old: $bits;
        scoped!($at, $scope, $($mnemonic).+ (old, [$at] $(, $value)*));
        cast(old)
    }};
    // The same, where only the width of `T` matters.
    ($($mnemonic:ident).+, $($rest:tt)+) => {
        match const { word_size::<T>() } {
            4 => fetch!($($mnemonic).+.b32 as u32, $($rest)+),
            _ => fetch!($($mnemonic).+.b64 as u64, $($rest)+),
        }
    };
}

macro_rules! compare {
    ($op:ident, $($rest:tt)+) => {
        match T::KIND {
            Kind::U32 => fetch!(atom.$op.u32 as u32, $($rest)+),
            Kind::S32 => fetch!(atom.$op.s32 as i32, $($rest)+),
            Kind::U64 => fetch!(atom.$op.u64 as u64, $($rest)+),
            _ => fetch!(atom.$op.s64 as i64, $($rest)+),
        }
    };
}

macro_rules! put {
    ($($mnemonic:ident).+, $at:ident, $value:ident; $scope:ident) => {
        if const { word_size::<T>() } == 4 {
            let bits: u32 = cast($value);
            scoped!($at, $scope, $($mnemonic).+.b32 ([$at], bits))
        } else {
            let bits: u64 = cast($value);
            scoped!($at, $scope, $($mnemonic).+.b64 ([$at], bits))
        }
    };
}

/// Adds, wrapping if `T` is an integer: `atom.add`.
///
/// In global memory, `f32` subnormals are flushed to zero. Each half of a pair is added atomically, but not both at once.
///
/// # Safety
///
/// See [`Location`].
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn atomic_add<T: Atomic, At: Location<T>>(at: At, value: T, scope: Scope) -> T {
    match T::KIND {
        Kind::U32 | Kind::S32 => fetch!(atom.add.u32 as u32, at, value; scope),
        Kind::U64 | Kind::S64 => fetch!(atom.add.u64 as u64, at, value; scope),
        Kind::F32 => fetch!(atom.add.f32 as f32, at, value; scope),
        Kind::F64 => fetch!(atom.add.f64 as f64, at, value; scope),
        Kind::F16 => fetch!(atom.add.noftz.f16 as u16, at, value; scope),
        Kind::F16x2 => fetch!(atom.add.noftz.f16x2 as u32, at, value; scope),
        #[cfg(any(ptx_sm = "90", not(ptx_build = "2")))]
        Kind::Bf16 => fetch!(atom.add.noftz.bf16 as u16, at, value; scope),
        #[cfg(any(ptx_sm = "90", not(ptx_build = "2")))]
        Kind::Bf16x2 => fetch!(atom.add.noftz.bf16x2 as u32, at, value; scope),
    }
}

/// Keeps the smaller value: `atom.min`.
///
/// # Safety
///
/// See [`Location`].
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn atomic_min<T: AtomicInteger, At: Location<T>>(at: At, value: T, scope: Scope) -> T {
    compare!(min, at, value; scope)
}

/// Keeps the larger value: `atom.max`.
///
/// # Safety
///
/// See [`Location`].
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn atomic_max<T: AtomicInteger, At: Location<T>>(at: At, value: T, scope: Scope) -> T {
    compare!(max, at, value; scope)
}

/// Clears the bits that are clear in `value`: `atom.and`.
///
/// # Safety
///
/// See [`Location`].
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn atomic_and<T: AtomicInteger, At: Location<T>>(at: At, value: T, scope: Scope) -> T {
    fetch!(atom.and, at, value; scope)
}

/// Sets the bits that are set in `value`: `atom.or`.
///
/// # Safety
///
/// See [`Location`].
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn atomic_or<T: AtomicInteger, At: Location<T>>(at: At, value: T, scope: Scope) -> T {
    fetch!(atom.or, at, value; scope)
}

/// Flips the bits that are set in `value`: `atom.xor`.
///
/// # Safety
///
/// See [`Location`].
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn atomic_xor<T: AtomicInteger, At: Location<T>>(at: At, value: T, scope: Scope) -> T {
    fetch!(atom.xor, at, value; scope)
}

/// Counts up, and goes back to 0 from `last` or more: `atom.inc`.
///
/// # Safety
///
/// See [`Location`].
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn atomic_increment<At: Location<u32>>(at: At, last: u32, scope: Scope) -> u32 {
    fetch!(atom.inc.u32 as u32, at, last; scope)
}

/// Counts down, and goes back to `last` from 0 or from above it: `atom.dec`.
///
/// # Safety
///
/// See [`Location`].
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn atomic_decrement<At: Location<u32>>(at: At, last: u32, scope: Scope) -> u32 {
    fetch!(atom.dec.u32 as u32, at, last; scope)
}

/// Replaces the value: `atom.exch`.
///
/// # Safety
///
/// See [`Location`].
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn atomic_swap<T: Pod, At: Location<T>>(at: At, value: T, scope: Scope) -> T {
    fetch!(atom.exch, at, value; scope)
}

/// Stores `new` if the old value has the bits of `expected`: `atom.cas`.
///
/// # Safety
///
/// See [`Location`].
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn atomic_compare_and_swap<T: Pod, At: Location<T>>(at: At, expected: T, new: T, scope: Scope) -> T {
    fetch!(atom.cas, at, expected, new; scope)
}

/// Loads a value that other threads may be changing: `ld.relaxed`.
///
/// # Safety
///
/// See [`Location`].
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn load_relaxed<T: Pod, At: Location<T>>(at: At, scope: Scope) -> T {
    fetch!(ld.relaxed, at; scope)
}

/// Loads a value, and with it whatever its writer released: `ld.acquire`.
///
/// # Safety
///
/// See [`Location`].
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn load_acquire<T: Pod, At: Location<T>>(at: At, scope: Scope) -> T {
    fetch!(ld.acquire, at; scope)
}

/// Stores a value that other threads may be reading: `st.relaxed`.
///
/// # Safety
///
/// See [`Location`].
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn store_relaxed<T: Pod, At: Location<T>>(at: At, value: T, scope: Scope) {
    put!(st.relaxed, at, value; scope)
}

/// Stores a value, and releases this thread's earlier writes to whoever acquires it: `st.release`.
///
/// # Safety
///
/// See [`Location`].
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn store_release<T: Pod, At: Location<T>>(at: At, value: T, scope: Scope) {
    put!(st.release, at, value; scope)
}
