//! A warp's registers, which are stored by lane, and arithmetic on all lanes at once.

mod file;
mod vectorised;

pub(crate) use file::{Register, Registers, Source, all_if_in, mask_where};
pub(crate) use vectorised::{Computation, with_wide_vectors};
