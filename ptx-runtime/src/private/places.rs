//! What a block must know of its operands' places, and only their types or addresses can tell.
//!
//! Where an inherent method and one behind `Deref` share a name, method lookup takes the first that fits the type.

use core::marker::PhantomData;
use core::ops::Deref;

/// A pointer whose target nothing else in the block can reach: any but a raw one.
#[diagnostic::on_unimplemented(
    message = "Rust follows this `{Self}` outside the block, so it would miss the block's other accesses to that memory",
    label = "may point to what the block also reaches another way",
    note = "use `ld` or `st` on the pointer, go through a variable, or make it a reference if nothing else reaches its target"
)]
pub trait Unaliased {
    fn check(&self) {}
}

#[diagnostic::do_not_recommend]
impl<T: Deref> Unaliased for T {}

/// A pointer that may be followed whether or not an instruction needs its target: any but a raw one.
#[diagnostic::on_unimplemented(
    message = "Rust reads through this `{Self}` before the block, even where a guard or a branch skips the instruction",
    label = "would be read in every thread",
    note = "load it with `ld`, or guard it with a Rust `bool` that the block doesn't write"
)]
pub trait Readable {
    fn check(&self) {}
}

#[diagnostic::do_not_recommend]
impl<T: Deref> Readable for T {}

/// The type of a pointer that an operand follows.
pub struct Followed<P>(PhantomData<P>);

pub struct FollowedReference;

impl<P> Followed<P> {
    pub const NEW: Self = Self(PhantomData);

    #[inline(always)]
    pub fn of(_: &P) -> Self {
        Self::NEW
    }
}

macro_rules! raw {
    ($($pointer:ty),*) => {$(
        impl<T: ?Sized> Followed<$pointer> {
            #[inline(always)]
            pub fn is_raw(&self) -> bool {
                true
            }
        }
    )*};
}

raw!(*const T, *mut T);

impl<P> Deref for Followed<P> {
    type Target = FollowedReference;

    #[inline(always)]
    fn deref(&self) -> &FollowedReference {
        &FollowedReference
    }
}

impl FollowedReference {
    #[inline(always)]
    pub fn is_raw(&self) -> bool {
        false
    }
}

macro_rules! one_place {
    () => {
        "two operands of this `ptx!` block are one place, as a union's fields are, and the block writes one of them; \
         copy one to a variable first"
    };
}

/// Panics if two operands start at one address. The optimiser knows the answer, so this leaves no code.
#[inline(always)]
#[track_caller]
pub fn apart<A: ?Sized, B: ?Sized>(first: *const A, second: *const B) {
    assert!(!core::ptr::addr_eq(first, second), one_place!());
}

/// A value, two of whose fields are operands.
pub struct Parent<P: ?Sized>(Owner<P>);

/// A [`Parent`] that is no pointer, and so holds the fields itself.
pub struct Owner<P: ?Sized>(PhantomData<P>);

impl<P: ?Sized> Parent<P> {
    #[inline(always)]
    pub fn of(_: *const P) -> Self {
        Self(Owner(PhantomData))
    }
}

macro_rules! references {
    ($($reference:ty),*) => {$(
        impl<T> Parent<$reference> {
            /// A reference has no fields of its own, so they are its target's.
            #[inline(always)]
            pub fn referent(&self) -> Parent<T> {
                Parent(Owner(PhantomData))
            }
        }
    )*};
}

references!(&T, &mut T);

impl<P: ?Sized> Owner<P> {
    /// What is no reference stays as it is.
    #[inline(always)]
    pub fn referent(&self) -> Parent<P> {
        Parent(Owner(PhantomData))
    }
}

impl<P: ?Sized + Deref> Parent<P> {
    #[inline(always)]
    #[track_caller]
    pub fn apart<A: ?Sized, B: ?Sized>(&self, first: *const A, second: *const B) {
        apart(first, second);
    }
}

impl<P: ?Sized> Deref for Parent<P> {
    type Target = Owner<P>;

    #[inline(always)]
    fn deref(&self) -> &Owner<P> {
        &self.0
    }
}

impl<P> Owner<P> {
    /// Where the sizes prove an overlap, it stops the build.
    #[inline(always)]
    #[track_caller]
    pub fn apart<A, B>(&self, first: *const A, second: *const B) {
        const { assert!(size_of::<A>() + size_of::<B>() <= size_of::<P>(), one_place!()) };
        apart(first, second);
    }
}

/// Whether operands that an instruction takes as an integer or as a predicate are `bool`s. They must be alike.
#[inline(always)]
pub fn are_predicates<T: super::Scalar, const N: usize>(_: [T; N]) -> bool {
    T::BITS == 1
}
