//! A marker type for each slot. ptx-expand's `rust_types` module says which Rust types may stand in it.

use super::{Probe, Slot, Takes};
use crate::{SharedPtr, bf16, f16};

/// A slot lists its usual type first, and after `for T` the types that are generic.
macro_rules! slot {
    ($slot:ident($usual:ty $(, $other:ty)*) for T ($($generic:ty),*)) => {
        pub struct $slot;

        impl Slot for $slot {
            type Bits = u128;
            type Usual = $usual;
        }

        impl $slot {
            #[inline(always)]
            pub fn of<T>(_: &T) -> Probe<T, $usual, ()> {
                Probe::new(())
            }
        }

        impl Takes<$usual> for $slot {}
        $(impl Takes<$other> for $slot {})*
        $(impl<T> Takes<$generic> for $slot {})*
    };
}

ptx_macro::slots!();
