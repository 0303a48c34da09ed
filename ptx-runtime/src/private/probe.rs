//! Gives a variable its slot's usual type if it has none yet, and otherwise leaves it alone.
//!
//! A trait bound can't do that. Method lookup can: it tries the inherent `default_type` first, which makes the two types
//! equal if they can be, and failing that goes on through `Deref`.

use core::marker::PhantomData;
use core::ops::Deref;

/// Stands for a variable of the type `T`. It carries a `V`, which `default_type` gives back.
pub struct Probe<T, Usual, V>(AlreadyTyped<V>, PhantomData<(T, Usual)>);

pub struct AlreadyTyped<V>(V);

impl<T, Usual, V> Probe<T, Usual, V> {
    #[inline(always)]
    pub(super) fn new(carried: V) -> Self {
        Self(AlreadyTyped(carried), PhantomData)
    }
}

impl<T, V> Probe<T, T, V> {
    #[inline(always)]
    pub fn default_type(self) -> V {
        self.0.0
    }
}

impl<T, Usual, V> Deref for Probe<T, Usual, V> {
    type Target = AlreadyTyped<V>;

    #[inline(always)]
    fn deref(&self) -> &AlreadyTyped<V> {
        &self.0
    }
}

impl<V: Copy> AlreadyTyped<V> {
    #[inline(always)]
    pub fn default_type(&self) -> V {
        self.0
    }
}
